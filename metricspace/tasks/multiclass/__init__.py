"""Multiclass classification: one score per class and row."""
