"""How much better is an ensemble of these models?"""

from metricspace.analyses.ensemble.analysis import EnsembleParams, run
from metricspace.analyses.ensemble.result import EnsembleResult

__all__ = ["EnsembleParams", "EnsembleResult", "run"]
