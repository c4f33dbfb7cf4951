"""Count n-grams over search queries, score text, and fill in the blanks.

>>> model = ngramx.demo()
>>> model.fill("[download without *]")[0].word
'registration'
"""

from ._native import VERSION, Fill, escape
from .counts import Counts, count
from .errors import (
    BudgetError,
    Error,
    InputError,
    LimitError,
    ModelError,
    OptionError,
    PatternError,
    UnknownCountError,
)
from .model import Model, load
from .results import (
    Evidence,
    Explanation,
    Fills,
    Ngrams,
    Perplexity,
    Support,
    TokenScore,
    Vocabulary,
)
from .training import demo, train

__version__ = VERSION

__all__ = [
    "BudgetError",
    "Counts",
    "Error",
    "Evidence",
    "Explanation",
    "Fill",
    "Fills",
    "InputError",
    "LimitError",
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
    "count",
    "demo",
    "escape",
    "load",
    "train",
]
