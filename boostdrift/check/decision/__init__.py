"""From evidence and the gate's settings to verdicts, and to pass, review or fail."""
