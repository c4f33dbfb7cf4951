"""What every search reports about its result."""

from typing import Any


class Described:
    """A description of some data, with its length.

    Attributes:
        bits: `grammar_bits` for the rules plus `data_bits` for the data.
        flat_bits: The same sum for the grammar that the search started from.
        timed_out: Whether the time limit hurried the search, so that the seed may not repeat it.
    """

    def __init__(self, found: dict[str, Any]) -> None:
        self.grammar_bits: float = found["bits"]["grammar"]
        self.data_bits: float = found["bits"]["data"]
        self.bits: float = self.grammar_bits + self.data_bits
        self.flat_bits: float = sum(found["flat_bits"].values())
        self.timed_out: bool = found["timed_out"]
