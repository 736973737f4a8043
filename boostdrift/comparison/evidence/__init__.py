"""Predictions and scores from both sides on the same rows."""
