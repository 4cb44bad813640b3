"""From a log and a KC model to a fit, its cross-validation and its figures."""
