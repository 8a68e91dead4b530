"""Decisions: which metric to select by, which model, which threshold, which mix."""
