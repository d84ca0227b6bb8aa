"""What a caller can say about a file."""

import codecs
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from .._core.checks import check_choice
from .._core.files import PathLike
from ..data.columns import IdMatch, Origin
from ..data.times import TIME_UNITS
from .source import WORKBOOKS, format_of

WHITESPACE = r"\s+"


@dataclass(frozen=True)
class ReadOptions:
    """As `read_edges` describes them. None leaves a thing to be found from the file."""

    sep: str | None = None
    header: bool | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    time_unit: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    #: A separator to try first, such as that of a command's main file.
    likely_sep: str | None = None

    def __post_init__(self) -> None:
        for sep in filter(None, (self.sep, self.likely_sep)):
            if sep not in ("::", WHITESPACE) and (len(sep) != 1 or sep in '"\r\n'):
                raise ValueError(f"the separator must be one character or ::, not {sep!r}")
        if self.decimal is not None:
            check_choice("decimal=", self.decimal, (".", ","))
        if self.time_unit is not None:
            check_choice("time_unit=", self.time_unit, TIME_UNITS)
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"there is no encoding {self.encoding!r}") from None

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Of a call's keywords, which lose those that are taken."""
        return cls(**{x.name: options.pop(x.name) for x in fields(cls) if x.name in options})

    def for_files_beside(self, path: PathLike) -> Self:
        """The files that go with this one spell values alike, and may have its separator."""
        sheet = None if format_of(path) in WORKBOOKS else self.sheet
        return replace(self, sep=None, header=None, sheet=sheet, likely_sep=self.sep)

    @property
    def origin(self) -> Origin:
        spelling = self.decimal, self.dayfirst, self.time_unit
        return Origin(IdMatch.BY_SPELLING, True, False, *spelling)
