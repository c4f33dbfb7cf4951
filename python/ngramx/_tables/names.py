"""The types of the options `text` and `count`, apart so that `import ngramx` loads no reader."""

from typing import Literal

ColumnName = str | int | None
CountName = ColumnName | Literal[False]
