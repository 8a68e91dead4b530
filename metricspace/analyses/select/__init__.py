"""Which model do I ship, and at what threshold?"""

from metricspace.analyses.select.analysis import rules_for, run
from metricspace.analyses.select.params import SelectParams
from metricspace.analyses.select.result import SelectionResult

__all__ = ["SelectParams", "SelectionResult", "rules_for", "run"]
