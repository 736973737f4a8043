"""What a command printed and wrote, and how two such outputs differ."""
