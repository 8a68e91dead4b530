"""The claims of the original study, each judged by a rule fixed in advance."""
