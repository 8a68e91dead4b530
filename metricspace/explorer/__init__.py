"""The use cases that the pages, the API and the command line share."""
