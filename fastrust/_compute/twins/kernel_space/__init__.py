"""Twins of csrc/kernel_space."""
