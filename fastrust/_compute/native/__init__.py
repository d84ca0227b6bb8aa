"""The compiled modules, one per instruction set."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec


@cache
def usable_isas() -> tuple[str, ...]:
    """The instruction sets that are built and that this CPU has, slowest first."""
    built = [isa for isa in ("baseline", "avx2", "avx512") if find_spec(f"{__name__}.{isa}")]
    if "baseline" not in built:
        return ()
    return tuple(filter(import_module(f"{__name__}.baseline").cpu_supports, built))
