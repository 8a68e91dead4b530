"""Resampling, and the intervals, tests and tie sets that are read from it."""
