"""Whether lower precision is safe for your own program.

`snr` and `budget` judge the arrays that three runs gave. `lower` makes a NumPy function run in a
narrow format, and `explore` does both for each region of a model.
"""

from ._precision.criteria import ErrorBudget, SignalToNoise, budget, snr
from ._precision.errors import LoweringError
from ._precision.lowering import lower
from ._precision.trials import Report, Trial, explore

__all__ = [
    "ErrorBudget",
    "LoweringError",
    "Report",
    "SignalToNoise",
    "Trial",
    "budget",
    "explore",
    "lower",
    "snr",
]
