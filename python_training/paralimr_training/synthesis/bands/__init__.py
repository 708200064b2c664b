"""Whole bands, with many transmissions and a receiver's faults, for training the detector."""
