"""Best-LR and DAS3H: descriptions of features, and one sparse logistic fitter for both."""
