"""The study: its data sets, learner grids, runner and claims."""
