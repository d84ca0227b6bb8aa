"""Twins of csrc/dense."""
