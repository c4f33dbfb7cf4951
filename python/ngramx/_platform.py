"""Everything in the Python layer that differs between systems."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

# Whether a descriptor can be waited on, and be passed to another process.
HAS_DESCRIPTORS = os.name == "posix"
_REOPENS = sys.platform == "linux"


def descriptor_path(descriptor: int) -> Path:
    """Needs `HAS_DESCRIPTORS`."""
    return Path("/proc/self/fd" if _REOPENS else "/dev/fd", str(descriptor))


def plain_path(file: IO[Any]) -> Path:
    """A path to an open file, with no odd characters where the system can give one."""
    return descriptor_path(file.fileno()) if _REOPENS else Path(file.name).absolute()


def without_plain_paths(message: str) -> str:
    return re.sub(r" ?['\"]/proc/self/fd/\d+['\"]", "", message)


@contextmanager
def temporary_path(folder: Path) -> Iterator[Path]:
    import tempfile

    if _REOPENS:
        # With no name, the file goes even if the process is killed.
        with tempfile.TemporaryFile(dir=folder) as file:
            yield descriptor_path(file.fileno())
    else:
        with tempfile.TemporaryDirectory(prefix=".ngramx-", dir=folder) as own:
            yield Path(own, "table")
