"""Edits to a KC model, and the fit of a draft."""
