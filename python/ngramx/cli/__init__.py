"""The `ngramx` command."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..errors import Error
from .arguments import parse

# What a shell reports for a process that Ctrl-C ended.
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (Error, OSError) as error:
        sys.exit(f"ngramx: {_one_line(error)}")
    sys.exit(0)


def _one_line(error: Exception) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(message.splitlines())
