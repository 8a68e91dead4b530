"""Does a frozen rule still hold on new labelled rows? Nothing is refitted."""
