"""Running the study, fetching its data, retraining its models, and its findings."""
