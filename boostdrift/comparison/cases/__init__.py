"""The cases of a check: declared in the settings, or recorded from a command."""
