"""What to show a user, from clicks alone or with whatever else is known."""
