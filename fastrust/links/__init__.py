"""Which links are missing."""
