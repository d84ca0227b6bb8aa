"""Out-of-fold edge features and the boosted-tree head, shared by trust and links."""
