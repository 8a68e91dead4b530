"""Three or more classes. A model's scores are one array, classes × rows."""
