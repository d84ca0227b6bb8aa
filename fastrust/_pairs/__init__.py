"""What the models of pairs share: their base, groups of features, and folds."""
