"""Shows a job's stage, rate and time left, once it has taken a second."""

import json
import sys
import time
import warnings
from typing import Any

from . import _native

_DELAY = 1.0
_INTERVAL = 0.1


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, job: _native.Job, quiet: bool) -> None:
        self._job = job
        self._due = float("inf") if quiet else time.monotonic() + _DELAY
        self._bar: Any = None
        self._stage = -1

    def tick(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _INTERVAL
        if not _is_watched() or not (stages := json.loads(self._job.stages())):
            return
        stage = stages[-1]
        if self._stage != len(stages):
            self.close()
            self._stage, self._bar = len(stages), _new_bar(stage)
        self._bar.n = stage["done"]
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def log(self) -> None:
        """Gives each stage's time to the `ngramx` logger, at the DEBUG level."""
        # Nobody can be listening unless logging has been imported, which is slow.
        if logging := sys.modules.get("logging"):
            logger = logging.getLogger("ngramx")
            for stage in (
                json.loads(self._job.stages()) if logger.isEnabledFor(logging.DEBUG) else ()
            ):
                name, seconds = stage["name"], stage["seconds"]
                fields = {"stage": name, "seconds": seconds, "temp_bytes": stage["temp_bytes"]}
                logger.debug("%s took %.3f s", name, seconds, extra=fields)


def _new_bar(stage: dict[str, Any]) -> Any:
    # Without widgets, tqdm warns and then draws its text bar, which is good enough.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from tqdm.auto import tqdm

    unit = stage["unit"]
    return tqdm(
        desc=stage["name"],
        total=stage["total"],
        initial=stage["done"],
        unit=unit if unit == "B" else f" {unit}",
        unit_scale=True,
        bar_format=None if unit else "{desc}: {elapsed}",
        leave=False,
    )
