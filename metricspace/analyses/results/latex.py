"""What `score_results` takes from `analyses.latex`."""

from metricspace.analyses.latex import with_intervals

__all__ = ["with_intervals"]
