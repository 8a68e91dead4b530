"""Run the study, fetch its data sets, and retrain its models."""
