"""A log and its KC models: in memory, in part, and as stored files."""
