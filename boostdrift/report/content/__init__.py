"""What the report of a check says, as blocks that any format can show."""
