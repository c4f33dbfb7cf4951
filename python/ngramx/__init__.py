"""Count n-grams over search queries, score text, and fill in the blanks.

>>> model = ngramx.demo()
>>> model.fill("[download without *]")[0].word
'registration'
"""

from ._native import VERSION, Fill, escape
from .classes import Classes, Contexts
from .counts import Counts, count
from .errors import (
    BudgetError,
    Error,
    InputError,
    LimitError,
    MissingExtraError,
    ModelError,
    OptionError,
    PatternError,
    UnknownCountError,
)
from .evaluation import Accuracy, Comparison, compare, evaluate
from .mixing import mix
from .model import Model, load
from .results import (
    Evidence,
    Explanation,
    Fills,
    FillTable,
    Ngrams,
    Perplexity,
    Support,
    TokenScore,
    Vocabulary,
)
from .similarity import ContextIndex, jaccard
from .training import demo, train

__version__ = VERSION


def __getattr__(name: str) -> object:
    # They load when first used, to keep `import ngramx` quick.
    if name in ("analysis", "grammar", "kenlm", "vectors"):
        from importlib import import_module

        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Accuracy",
    "BudgetError",
    "Classes",
    "Comparison",
    "ContextIndex",
    "Contexts",
    "Counts",
    "Error",
    "Evidence",
    "Explanation",
    "Fill",
    "FillTable",
    "Fills",
    "InputError",
    "LimitError",
    "MissingExtraError",
    "Model",
    "ModelError",
    "Ngrams",
    "OptionError",
    "PatternError",
    "Perplexity",
    "Support",
    "TokenScore",
    "UnknownCountError",
    "Vocabulary",
    "compare",
    "count",
    "demo",
    "escape",
    "evaluate",
    "jaccard",
    "load",
    "mix",
    "train",
]
