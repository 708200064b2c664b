"""Teaching a model from recordings: from bursts, to varied windows, to one more stage."""
