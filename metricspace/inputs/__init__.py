"""Users' files in, checked predictions or score tables out."""
