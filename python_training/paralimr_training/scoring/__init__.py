"""Accuracy on held-out windows."""
