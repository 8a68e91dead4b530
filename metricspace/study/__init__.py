"""Data sets, learner grids, the runner and the claims."""
