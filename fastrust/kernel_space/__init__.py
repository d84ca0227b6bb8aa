"""Gram matrices, neighbours and SMOTE in a kernel's feature space."""

from .kernel import gram
from .nearest import neighbors
from .smote import augment_gram

__all__ = ["augment_gram", "gram", "neighbors"]
