"""What a command says on standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_COLUMN = "(?:source|target|weight|time|user|item|rating|like|count)="
#: The library's errors name Python's arguments. In order, these turn them into flags.
_FLAGS = {
    "weight=False": "--columns ,,-",
    rf"{_COLUMN}(?: and {_COLUMN})?": "--columns",
    r"sources=\[\.\.\.\]": "--source",
    "dayfirst=": "--dayfirst or --monthfirst",
    "bipartite=True": "--bipartite",
    r"(time|node|edge|item)_(unit|attributes)=": r"--\1-\2",
    "(sep|decimal|encoding|sheet|threshold|ignore|label)=": r"--\1",
}


def tell(text: str) -> None:
    """One line, which cannot steer a terminal."""
    print("fastrust:", "".join(c if c.isprintable() else " " for c in text), file=sys.stderr)


def with_flags(message: str) -> str:
    """
    >>> with_flags("the weight 'time=3' is odd: choose with weight= and time=, or time_unit=")
    "the weight 'time=3' is odd: choose with --columns, or --time-unit"
    """
    for argument, flag in _FLAGS.items():
        message = re.sub(rf"(?<!\S){argument}(?=[\s,]|$)", flag, message)
    return message


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


@contextmanager
def reading_notes() -> Iterator[list[str]]:
    """Collects what the readers made of each file."""
    log, notes = logging.getLogger("fastrust.io"), _Notes()
    level = log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        yield notes.lines
    finally:
        log.removeHandler(notes)
        log.setLevel(level)
