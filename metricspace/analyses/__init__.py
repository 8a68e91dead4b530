"""Pure functions of problems in memory: maps, rankings, regret, comparisons and diagnoses."""
