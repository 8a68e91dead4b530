"""scikit-learn's estimators: cross-validating them, and deploying the selected one."""
