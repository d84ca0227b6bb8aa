"""Twins of csrc/graph."""
