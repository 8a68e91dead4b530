"""What differs between binary and multiclass problems."""
