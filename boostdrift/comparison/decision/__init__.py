"""From evidence to verdicts, and to pass, review or fail."""
