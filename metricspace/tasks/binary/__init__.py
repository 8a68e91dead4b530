"""Binary classification: one score per row, for the positive class."""
