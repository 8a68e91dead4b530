"""Tables with one row per model and one column per metric."""
