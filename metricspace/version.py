"""The release number. The build reads it from here."""

__version__ = "2.0.0"
