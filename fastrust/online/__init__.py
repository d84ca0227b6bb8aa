"""Classifiers for imbalanced streams, helped by labelled rows from related domains."""
