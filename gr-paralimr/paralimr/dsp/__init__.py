"""Measuring samples: spectra, bursts and statistics. Frequencies are in cycles a sample."""
