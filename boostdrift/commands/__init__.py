"""A team's own command: running it in isolation, recording its models, and reading its output."""
