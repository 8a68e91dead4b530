"""A file's bytes in, a table of cells out."""
