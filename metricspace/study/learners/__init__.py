"""The learners: each plans its fits, and turns one fit into many models."""
