"""Successive versions of one log: adding a file to it, and what that changed."""
