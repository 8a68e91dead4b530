"""Which column of a table is the label, a key or a model."""
