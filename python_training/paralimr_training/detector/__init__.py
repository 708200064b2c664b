"""Training the detector that finds signals, on generated bands alone."""
