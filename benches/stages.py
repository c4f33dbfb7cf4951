"""Time the stages of training, from the records that ngramx logs."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ngramx
from measure import timed

WHOLE = "all of `train`"


@dataclass
class StageTimes:
    seconds: dict[str, float]
    peak_temp_bytes: int = 0


class _Recorder(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.times = StageTimes({})

    def emit(self, record: logging.LogRecord) -> None:
        fields, times = vars(record), self.times
        if stage := fields.get("stage"):
            times.seconds[stage] = times.seconds.get(stage, 0.0) + fields["seconds"]
            times.peak_temp_bytes = max(times.peak_temp_bytes, fields["temp_bytes"])


def train_in_stages(source: str | Path, **settings: Any) -> tuple[StageTimes, dict[str, Any]]:
    """Train, and return the stages' times and the model's `info`.

    The whole call is listed last, as `WHOLE`, so time outside any stage does not go unseen.
    """
    logger, recorder = logging.getLogger("ngramx"), _Recorder()
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(recorder)
    try:
        seconds, model = timed(lambda: ngramx.train(source, **settings))
    finally:
        logger.removeHandler(recorder)
        logger.setLevel(level)
    recorder.times.seconds[WHOLE] = seconds
    return recorder.times, model.info
