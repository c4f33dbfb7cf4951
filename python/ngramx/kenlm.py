"""A stand-in for the `kenlm` module, which also opens `.ngx` files.

As in KenLM, words are split at ASCII white space and are not normalised.

>>> from ngramx import kenlm
>>> ngramx.demo().to_arpa("sample.arpa")
>>> round(kenlm.Model("sample.arpa").score("download without registration"), 2)
-1.97
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._native import FullScoreReturn, State
from .errors import Error, ModelError
from .model import load

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
    "install",
]


class LoadMethod:
    """`LAZY` skips the check of an `.ngx` file. The others are all the same here."""

    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain:
    """Accepted, and of no effect: loading prints nothing."""

    ALL, EXPENSIVE, NONE = range(3)


@dataclass
class Config:
    """How to load a model."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


class Model(_native.Scorer):
    """A model from an ARPA or `.ngx` file. Any failure to load is an `OSError`."""

    def __init__(self, path: str | bytes | os.PathLike[str], config: Config | None = None) -> None:
        name = os.fsdecode(path)
        lazy = config is not None and config.load_method == LoadMethod.LAZY
        try:
            model = load(name, lazy=lazy)
            if model.info["smoothing"] == "stupid-backoff":
                raise ModelError("KenLM's states cannot hold stupid back-off")
            if "generalization" in model.info:
                model._require_plain("have KenLM's states")
        except Error as error:
            raise OSError(f"Cannot read model {name!r} ({error})") from error
        self.__setstate__({"_model": model, "path": os.fsencode(os.path.abspath(name))})  # noqa: PTH100

    path: bytes

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._use(state["_model"])
        self.order: int = state["_model"].order

    def __reduce__(self) -> tuple[Any, ...]:
        return _native.Scorer.__new__, (type(self),), vars(self)

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """For each word: its log10 probability, its n-gram's length, and whether it is unknown."""
        yield from self._full_scores(sentence, bool(bos), bool(eos))

    def perplexity(self, sentence: str | bytes) -> float:
        """Of one sentence, with both markers."""
        text = sentence.encode() if isinstance(sentence, str) else sentence
        return float(10.0 ** (-self.score(sentence) / (len(text.split()) + 1)))

    def __repr__(self) -> str:
        return f"<Model from {os.fsencode(Path(os.fsdecode(self.path)).name)!r}>"


class LanguageModel(Model):
    """KenLM's older name for `Model`."""


def install() -> None:
    """Makes `import kenlm` give this module. Call it before importing a library that uses KenLM."""
    sys.modules["kenlm"] = sys.modules[__name__]
