"""Speed beside the peers, accuracy tables, and the papers' experiments."""
