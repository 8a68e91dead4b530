"""Tables in, tables out: scalings, distances, maps, rankings, regret and ensembles."""
