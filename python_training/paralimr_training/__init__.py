"""Class-incremental training of modulation classifiers by the ParalIMR method."""
