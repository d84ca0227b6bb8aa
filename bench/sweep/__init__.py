"""Every public feature, through each interface, beside a peer or a floor.

Each module's `cases(scale, folder)` yields `Case`s. A floor is a part of the work that no
implementation could skip, done by the usual library.
"""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    ours: Callable
    #: Begins with "floor: " unless it does the same work.
    reference_name: str
    reference: Callable
