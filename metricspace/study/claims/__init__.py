"""The claims of the original study, each tested by a rule that was fixed in advance."""
