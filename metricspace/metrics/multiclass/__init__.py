"""Multiclass metrics. A model's scores are one array of classes × rows."""
