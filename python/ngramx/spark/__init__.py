"""Train on a Spark cluster, and add scores and fills to data frames.

Needs the extra `ngramx[spark]`, and the same ngramx on every executor.
"""

from .._optional import require

for _module in "pyspark", "pyarrow":
    require(_module, "spark", "ngramx.spark")

from .columns import fill, score  # noqa: E402
from .training import train  # noqa: E402

__all__ = ["fill", "score", "train"]
