"""A table in, a themed Plotly figure out."""
