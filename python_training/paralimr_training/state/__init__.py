"""What a model keeps so that it can go on learning, and what it says of its own making."""
