"""Computations on tables of scores: scalings, distances, maps, rankings, regret and ensembles."""
