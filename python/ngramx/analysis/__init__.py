"""What kind of language is a log? Statistics, learning curves and a report.

>>> ngramx.analysis.stats(["red shoes", "red boots"], language=False).entropy
1.5
"""

from .contrasts import Contrast, Shift, contrast
from .curves import Curve, Point, learning_curve
from .reporting import report
from .statistics import Statistics, stats

__all__ = [
    "Contrast",
    "Curve",
    "Point",
    "Shift",
    "Statistics",
    "contrast",
    "learning_curve",
    "report",
    "stats",
]
