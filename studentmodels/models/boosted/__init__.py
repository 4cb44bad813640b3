"""Gradient-boosted trees on a student's history and on what other students did on the step."""
