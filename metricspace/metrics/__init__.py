"""Arrays in, numbers out: the registry, the metrics, curves, calibrators and intervals."""
