"""Adds the steps' texts to a log that has been read."""
