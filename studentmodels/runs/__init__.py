"""A student model on a log: its fit, its held-out predictions, its figures and its parameters."""
