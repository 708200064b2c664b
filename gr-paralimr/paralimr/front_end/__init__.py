"""The blind front end: it finds the strongest signal, centres it and resamples it into windows.

Frequencies in this package are in cycles a sample. It knows no model, so that training data can
pass through the very code that live signals do.
"""
