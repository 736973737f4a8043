"""One reader for each kind of lock. Each has `read(file, python) -> Declared`."""
