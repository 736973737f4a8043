"""Slices, summarises and stores tables of any library."""
