"""The parameters of scoring models on slices of the rows."""

from metricspace.analyses.parameters import Names, Parameters


class SlicesParams(Parameters):
    by: Names = ()
    """The columns to slice by. Default: all."""
    model: Names = ()
    """One to eight models' ids or names."""
