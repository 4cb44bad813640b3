"""A fitted model apart from its log: its file, and the students that it follows an answer at a time."""
