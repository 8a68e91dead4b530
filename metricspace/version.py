"""The release number. The build reads it from here."""

__version__ = "1.1.0"
