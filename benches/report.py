"""Hold measurements, and write them as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

Unit = Literal["seconds", "bytes"]
SCALES = {
    "seconds": [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)],
    "bytes": [("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10), ("B", 1)],
}


def show(value: float, unit: Unit = "seconds") -> str:
    """A quantity in the largest unit that it fills."""
    scales = SCALES[unit]
    name, scale = next((pair for pair in scales if value >= pair[1]), scales[-1])
    return f"{digits(value / scale)} {name}"


def digits(value: float) -> str:
    """About three significant digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table, ending in a newline."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(table_line(cells) + "\n" for cells in lines)


@dataclass(frozen=True)
class Row:
    """Samples of ngramx and of a baseline.

    A `speed` ratio is the baseline's median over ours, so higher is better.
    A `cost` ratio is ours over the baseline's, so lower is better.
    """

    work: str
    beside: str
    ours: Sequence[float]
    theirs: Sequence[float]
    kind: Literal["speed", "cost"] = "speed"
    unit: Unit = "seconds"

    @property
    def ratio(self) -> float:
        speed = median(self.theirs) / median(self.ours)
        return speed if self.kind == "speed" else 1 / speed

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "ratio": self.ratio}


def comparison_table(rows: Iterable[Row]) -> str:
    return table(
        ["Work", "ngramx", "Beside", "Baseline", "Ratio", "Runs"],
        (
            [
                row.work,
                show(median(row.ours), row.unit),
                row.beside,
                show(median(row.theirs), row.unit),
                f"{digits(row.ratio)}x the {row.kind}",
                f"{len(row.ours)}, {len(row.theirs)}",
            ]
            for row in rows
        ),
    )
