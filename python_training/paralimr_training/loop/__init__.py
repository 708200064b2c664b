"""One stage of training, and the loop of epochs inside it."""
