"""The one place that stores things: the bundled study and the workspace."""
