"""Starting a command in a side's environment, and ending every process that it starts."""
