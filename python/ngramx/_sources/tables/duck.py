"""Runs DuckDB: offline, on one thread, and within the budget."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ... import _platform
from ...errors import BudgetError, Error, InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# For lines that are not to be split: a control character that text does not hold.
NO_DELIMITER = "\x1f"
_MIN_MEMORY = 32 << 20
_MAX_LINE = (1 << 20) + 2

TOO_WIDE = "the row has more cells than there are columns. Quote a cell that holds the delimiter"
_CAUSES = {
    "Expected Number of Columns": TOO_WIDE,
    "unterminated quote": "a cell opens with a quote, and does not end with one. "
    'Double the quotes inside a cell. If the file has no columns, set format to "lines"',
    "Maximum line size": "longer than the limit of 1 MiB, perhaps for a quote that is never closed",
}


def connect(memory: int | None = None) -> "DuckDBPyConnection":
    """DuckDB keeps what it has read of a text file until it has used `memory` bytes."""
    import duckdb

    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "temp_directory": "",
            "threads": 1,
            **({} if memory is None else {"memory_limit": f"{max(memory, _MIN_MEMORY)}B"}),
        }
    )
    connection.execute("SET enable_progress_bar = false; SET streaming_buffer_size = '1MB'")
    return connection


@contextmanager
def session(
    name: str, memory: int | None = None, line_of: Callable[[int], int] = int, advice: str = ""
) -> Iterator["DuckDBPyConnection"]:
    """Rewords DuckDB's errors. `line_of` gives the file's line for one that DuckDB names,
    and `advice` follows what is wrong with it."""
    import duckdb

    try:
        with connect(memory) as connection:
            yield connection
    except RuntimeError as error:
        # This is how DuckDB reports Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except (duckdb.Error, InputError) as error:
        message = str(error)
        if isinstance(error, Error) and message.startswith(name):
            raise
        # The row itself comes before the cause, and may hold any words.
        if line := re.search(r"CSV Error on Line: (\d+)", message):
            cause = _CAUSES[max(_CAUSES, key=message.rfind)]
            raise InputError(f"{name}, line {line_of(int(line[1]))}: {cause}{advice}") from None
        if "Out of Memory Error" in message:
            raise BudgetError(f"{name} has rows too long for the budget: raise memory") from None
        cause = re.sub(r"^.*? Error: ", "", message.partition("\n")[0])
        raise InputError(f"{name}: {_platform.without_plain_paths(cause)}") from None


def literal(text: str) -> str:
    """Text as SQL. DuckDB would hold the whole result of a query that has parameters."""
    return "'" + text.replace("'", "''") + "'"


def read_cells(
    path: str,
    columns: Sequence[str],
    delimiter: str,
    quote: str = "",
    has_backslashes: bool = False,
    skip: int = 0,
) -> str:
    """SQL for a text file's rows. A cell that a row lacks is null.

    Among several columns an empty cell is not null, and a blank line gives no row.
    Nothing is left to DuckDB's sniffer, which takes all the rows above a ragged one for titles.
    """
    types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
    escape = "\\" if has_backslashes else quote
    # No text has a NUL by now.
    null = "chr(0)" if len(columns) > 1 else "''"
    return f"""read_csv({literal(glob.escape(path))}, columns = {{{types}}}, auto_detect = false,
        delim = {literal(delimiter)}, quote = {literal(quote)}, escape = {literal(escape)},
        header = false, skip = {skip}, new_line = '\\n', nullstr = {null},
        null_padding = true, parallel = false, compression = 'none', hive_partitioning = false,
        max_line_size = {_MAX_LINE}, buffer_size = {4 * _MAX_LINE})"""
