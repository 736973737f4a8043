"""What both sides did on the same rows, as immutable values."""
