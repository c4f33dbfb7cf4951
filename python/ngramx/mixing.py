"""Makes one model of several."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from . import _native, _options
from ._options import FilePath
from ._sources import Source, Sources
from .errors import OptionError
from .model import Model, made


def mix(
    models: Iterable[Model],
    weights: Iterable[float] | None = None,
    *,
    tune: Source | None = None,
    threads: int | None = None,
    output: FilePath | None = None,
) -> Model:
    """Interpolates models into one ordinary model, over the union of their n-grams.

    Args:
        models: Trained or imported, of any orders. Each gives nothing to a word that it lacks.
        weights: One for each model, scaled to sum to 1. By default they are equal.
        tune: Held-out text, as `train` takes it, that the weights are fitted to instead.
        threads: By default one for each core.
        output: Builds the model straight into this file.

    >>> shoes, news = ngramx.train(["red shoes"] * 9), ngramx.train(["red alert"] * 9)
    >>> mixed = ngramx.mix([shoes, news], [3, 1])
    >>> [fill.word for fill in mixed.fill("red *", k=2)], mixed.info["mix_weights"]
    (['shoes', 'alert'], [0.75, 0.25])
    """
    members = _listed("models", models)
    if not all(isinstance(model, Model) for model in members):
        raise OptionError("models must be a list of Model: open a file with load")
    file = _options.output(output)
    if tune is not None and weights is not None:
        raise OptionError("give weights or tune, not both")
    if tune is not None:
        sources = Sources(tune, _options.job(threads, output=file), {}, file)
        weights = sources.run(partial(_native.fit_weights, members))
    given = [1] * len(members) if weights is None else _listed("weights", weights)
    shares = [_options.number("each weight", weight) for weight in given]
    return made(partial(_native.mix, members, shares), file, threads)


def _listed(name: str, items: Any) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise OptionError(f"{name} must be a list, not {type(items).__name__}")
    return list(items)
