"""Twins of csrc/links."""
