"""Finding every signal in a stream: spectrograms, the detector, tracks and extraction.

Frequencies in this package are in cycles a sample.
"""
