"""The metricspace command."""
