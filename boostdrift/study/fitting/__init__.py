"""What runs inside a worker. It may import NumPy, SciPy, pandas and model libraries alone."""
