"""Accounts with passwords, and the page where each manages its API tokens."""
