"""Hooks that run inside the command and write the recording."""
