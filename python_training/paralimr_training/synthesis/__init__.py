"""Generated signals and the datasets made of them."""
