"""Boosted trees: growing them, and scoring them by the names of their features."""
