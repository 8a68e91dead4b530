"""The parts of the Model report."""
