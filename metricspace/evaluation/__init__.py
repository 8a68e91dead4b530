"""The public `Evaluation`, and the results that every surface shows. It knows no storage."""
