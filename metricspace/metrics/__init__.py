"""The metrics and their registry, curves, and the rows that they are computed on."""
