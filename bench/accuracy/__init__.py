"""Accuracy tables. Each module here has a `TABLES` dict of functions that return a DataFrame."""
