"""Twins of csrc/factors."""
