"""Twins of csrc/recommend."""
