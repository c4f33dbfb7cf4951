"""The `_native.grammar` module."""

from typing import final

from .._native import Counts, Job, Task

@final
class Grammar:
    def summary(self) -> str: ...
    def words(self) -> list[str]: ...
    def rules(self) -> list[tuple[int, list[int], int | None, int]]: ...
    def parse(self, text: str) -> list[tuple[int, int, str]] | None: ...
    def coverage(self, counts: Counts, job: Job) -> Task[str]: ...

def induce(
    counts: Counts,
    classes: list[tuple[str, ...]] | None,
    sample: int,
    seed: int,
    seconds: float,
    job: Job,
) -> Task[Grammar]: ...
def frame_classes(
    words: list[dict[int, int]], seed: int, seconds: float, job: Job
) -> Task[str]: ...
