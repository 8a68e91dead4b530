"""The result of each analysis, as every surface shows it."""
