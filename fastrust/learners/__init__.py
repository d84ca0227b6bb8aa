"""Plain scikit-learn estimators on matrices."""
