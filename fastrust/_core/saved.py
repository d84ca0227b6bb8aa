"""The base of everything that a model file can hold."""

from typing import Any

from .caching import cached_property

SAVED_CLASSES: dict[str, type["Saved"]] = {}


class Saved:
    """An object that is saved as its attributes, and found again by its class's name.

    Attributes may be numbers, text, lists, tuples, dicts, NumPy arrays and generators, CSR
    matrices and other `Saved` objects. A `cached_property` is left out and rebuilt on demand.
    Class and attribute names are part of the file format: to change one, see `upgrades`.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith("fastrust."):
            SAVED_CLASSES[cls.__name__] = cls

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).copy().items()  # another reader may be filling a cache
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """The attributes that a file may lack."""
        return {}

    def _check_state(self) -> None:
        """Raise if loaded state could send a kernel out of range. The parts are checked first."""
