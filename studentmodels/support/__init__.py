"""Small tools that know nothing of logs or models."""
