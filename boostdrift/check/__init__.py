"""A check, with a folder for each of its steps. `check.py` takes them in order."""
