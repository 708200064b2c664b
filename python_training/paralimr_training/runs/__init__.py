"""A run: stage after stage on one dataset, in a folder from which it can resume."""
