"""Naming a track: fine tuning, windows, and the evidence of all its looks."""
