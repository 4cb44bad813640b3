"""The steps' texts, from a file of their own or from a column of the log."""
