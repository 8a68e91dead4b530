"""The progress bar, for `select`."""

from metricspace.progress import progress_bar

__all__ = ["progress_bar"]
