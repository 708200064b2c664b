"""Training the look network, on generated transmissions alone."""
