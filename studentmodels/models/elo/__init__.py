"""Elo ratings: the student model, and the passes that the Elo study shares with it."""
