"""Types of command-line arguments that the scripts share."""

import re
from argparse import ArgumentTypeError
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Size:
    """An amount of memory or disk, such as 512MB."""

    number: str
    prefix: str

    def __str__(self) -> str:
        return f"{self.for_lmplz}B"

    @property
    def for_lmplz(self) -> str:
        return self.number + self.prefix

    @property
    def bytes(self) -> int:
        return int(float(self.number) * 1024 ** (1 + "KMGT".index(self.prefix)))


def size(text: str) -> Size:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([KMGT])B?", text.upper())
    if not match:
        raise ArgumentTypeError(f"expected a size such as 512MB or 8GB, found {text!r}")
    return Size(match[1], match[2])


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"expected at least 1, found {text}")
    return int(text)


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise ArgumentTypeError(f"no such file: {text}")
    return Path(text)
