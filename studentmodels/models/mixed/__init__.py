"""Logistic mixed models: Rasch, AFM with step effects and iAFM, on one Laplace fitter."""
