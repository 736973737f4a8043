"""Tiny cases that exercise each library's features."""
