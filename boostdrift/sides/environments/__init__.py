"""Reading a side's lock, finding its Python, and building its environment."""
