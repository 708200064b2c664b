"""The ParalIMR method: its losses, segment substitution, exemplar memory and augmentation."""
