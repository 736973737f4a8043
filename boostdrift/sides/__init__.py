"""The two sides of a check: each is a tree of files, its lock and its Python."""
