"""Seeded generators, and checksummed downloads of public data."""

from .clicks import make_clicks
from .contacts import make_contacts
from .public import DATASETS, fetch
from .ratings import make_ratings
from .signed import make_marketplace, make_signed_network
from .streams import make_stream

__all__ = [
    "DATASETS",
    "fetch",
    "make_clicks",
    "make_contacts",
    "make_marketplace",
    "make_ratings",
    "make_signed_network",
    "make_stream",
]
