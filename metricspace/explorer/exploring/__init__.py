"""Views of a selection: its maps, correlations, curves and learners."""
