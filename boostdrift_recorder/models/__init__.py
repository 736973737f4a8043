"""Describes, predicts with and fits again models of any library."""
