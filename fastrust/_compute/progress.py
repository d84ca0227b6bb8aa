"""Long loops announce their stages here; nothing is shown unless someone listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("fastrust_listener", default=None)


def stage(name: str, steps: int | None = None) -> AbstractContextManager[Advance]:
    """A stage of work. Call what it yields after each of its steps."""
    listener = _listener.get()
    return listener(name, steps) if listener else nullcontext(lambda: None)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Let `listener` stand in for `stage` within a block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
