"""Train on a Spark cluster, and add scores and fills to data frames.

Needs `pip install "ngramx[spark]"`, and the same ngramx on every executor.
"""

try:
    import pyarrow  # noqa: F401
    import pyspark  # noqa: F401
except ImportError as error:
    raise ImportError('ngramx.spark needs the extra: pip install "ngramx[spark]"') from error

from .columns import fill, score
from .training import train

__all__ = ["fill", "score", "train"]
