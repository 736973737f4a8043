"""What the recorder wrote about a command's models and their data."""
