"""Estimators, and the solver that they share."""
