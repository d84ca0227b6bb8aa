"""Twins of csrc/history."""
