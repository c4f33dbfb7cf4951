"""How each stage of training gains from a second thread."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from statistics import median

from report import digits, show, table
from stages import WHOLE, train_in_stages
from workspace import Workspace


@dataclass(frozen=True)
class Stage:
    """Median seconds."""

    name: str
    one_thread: float
    two_threads: float


def _train(space: Workspace, threads: int) -> dict[str, float]:
    output = space.scratch.with_suffix(".ngx")
    settings = {"order": space.options.order, "temp_dir": space.folder, "output": output}
    # A new process each time, so that no run finds memory that another has already paged in.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        times, _ = pool.submit(train_in_stages, space.train, threads=threads, **settings).result()
    output.unlink()
    return times.seconds


def measure_stages(space: Workspace) -> list[Stage]:
    rounds = [(_train(space, 1), _train(space, 2)) for _ in range(space.options.repeat)]
    return [
        Stage(name, median(one[name] for one, _ in rounds), median(two[name] for _, two in rounds))
        for name in rounds[0][0]
    ]


def stage_table(stages: list[Stage]) -> str:
    whole = next(stage.two_threads for stage in stages if stage.name == WHOLE)
    return table(
        ["Stage", "One thread", "Two threads", "Share on two threads", "Speed-up"],
        (
            [
                stage.name,
                show(stage.one_thread),
                show(stage.two_threads),
                f"{stage.two_threads / whole:.0%}",
                f"{digits(stage.one_thread / stage.two_threads)}x" if stage.two_threads else "",
            ]
            for stage in stages
        ),
    )
