"""Which column of a table plays which role."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from .columns import Column
from .ends import check_is_no_matrix, check_unnamed_ends, settle_ends
from .names import (
    COUNT,
    ITEM,
    LIKE,
    RATING,
    SOURCE,
    TARGET,
    TIME,
    USER,
    WEIGHT,
    ColumnChoice,
    Role,
    choose_column,
    dates_something_else,
    is_id,
    named,
)
from .tables import FIXED_ENDS, ROW_WIDTH, Table, listed
from .times import holds_dates, holds_packed_dates, holds_unix_times

#: By role, the label of its column.
Found = dict[str, Hashable]


class Schema(NamedTuple):
    """The roles in one kind of table, in the order that they have without a header."""

    source: Role
    target: Role
    value: Role | None = None
    time: Role | None = None
    #: Pairs to score may be any ids at all, so their values say nothing about the columns.
    is_query: bool = False

    @property
    def roles(self) -> list[Role]:
        return [role for role in (self.source, self.target, self.value, self.time) if role]

    @property
    def ends(self) -> tuple[str, str]:
        return self.source.name, self.target.name

    @property
    def pairs(self) -> "Schema":
        return Schema(self.source, self.target, is_query=True)

    @property
    def timed_pairs(self) -> "Schema":
        """Pairs to score as of their own times."""
        return self._replace(value=None, is_query=True)


EDGES = Schema(SOURCE, TARGET, WEIGHT, TIME)
RATINGS = Schema(USER, ITEM, RATING, TIME)
LIKES = Schema(USER, ITEM, LIKE, TIME)
CLICKS = Schema(USER, ITEM, None, TIME)
#: Clicks that may have a count or a rating.
WEIGHTED_CLICKS = Schema(USER, ITEM, COUNT, TIME)
#: A whole pair comes first: beside buyer and seller, a lone column named source is something else.
_PAIRS_OF_ENDS = [
    *(
        [Role("source", (sources,)), Role("target", (targets,))]
        for sources, targets in zip(SOURCE.aliases, TARGET.aliases, strict=True)
    ),
    [SOURCE, TARGET],
    [USER._replace(name="source"), ITEM._replace(name="target")],
]


def find_columns(
    table: Table,
    schema: Schema,
    chosen: Mapping[str, ColumnChoice] | None = None,
    remembered: Mapping[str, Hashable] | None = None,
    reserved: frozenset[Hashable] = frozenset(),
) -> Found:
    """The label of each role's column; a role that has none is left out.

    In order: the caller's choice, a name remembered from `fit`, a usual name, position. Under a
    header only ids fall back on position, so an unknown column never becomes a weight or a time;
    but clicks, whose times go by many names, take their one column of dates.
    A remembered name of digits, such as "2", is a position. `reserved` columns are attributes.

    >>> from .tables import as_table
    >>> find_columns(as_table({"Item ID": [], "price": [], "User ID": []}), CLICKS)
    {'user': 'User ID', 'item': 'Item ID'}
    """
    chosen = {name: choice for name, choice in (chosen or {}).items() if choice is not None}
    if FIXED_ENDS["source"] in table:
        if any(chosen.get(end, end) != end for end in schema.ends):
            raise ValueError("this format fixes each edge's source and target: leave them unset")
        chosen |= zip(schema.ends, FIXED_ENDS.values(), strict=True)
    found = {
        name: choose_column(table.labels, choice, name)
        for name, choice in chosen.items()
        if choice is not False
    }
    if len(set(found.values())) < len(found):
        raise ValueError(f"one column cannot play two roles: {found}")
    search = _Search(table, [role for role in schema.roles if role.name not in chosen], found)
    if table.has_header:
        search.by_name(remembered or {}, reserved)
    search.by_remembered_position(remembered or {})
    if any(end not in found for end in schema.ends):
        if not schema.is_query and found.keys() <= set(schema.ends) and not reserved:
            check_is_no_matrix(table)
        if table.has_header:
            spare = [label for label in search.spare() if label not in reserved]
            found |= settle_ends(table, schema.ends, found, spare, schema.is_query)
    if not table.has_header:
        search.by_position(schema, reserved)
    elif schema == WEIGHTED_CLICKS and TIME in search.missing():
        search.time_by_values()
    if missing := [end for end in schema.ends if end not in found]:
        labels = listed(table.labels)
        raise ValueError(f"no column is left for the {missing[-1]}: the columns are {labels}")
    return {role.name: found[role.name] for role in schema.roles if role.name in found}


def are_two_sides(source: Hashable, target: Hashable) -> bool:
    """Whether these headers name two kinds of thing, as user and item do."""
    return any(
        (USER.matches([one]) or SOURCE.matches([one])) and ITEM.matches([other])
        for one, other in ((source, target), (target, source))
    )


def is_dated(column: Column) -> bool:
    return (
        len(column) > 0
        and not is_id(column.label)
        and (holds_dates(column) or holds_unix_times(column))
    )


class _Search(NamedTuple):
    table: Table
    #: The roles that the caller left open.
    roles: list[Role]
    found: Found

    def spare(self) -> list[Hashable]:
        return [label for label in self.table.labels if label not in self.found.values()]

    def missing(self) -> list[Role]:
        return [role for role in self.roles if role.name not in self.found]

    def by_name(self, remembered: Mapping[str, Hashable], reserved: frozenset[Hashable]) -> None:
        for role in self.roles:
            name = remembered.get(role.name)
            if isinstance(name, str) and (same := named(self.spare(), name)):
                self.found[role.name] = same[0]
        roles = self.missing()
        if roles[:2] == [SOURCE, TARGET]:
            whole = (x for x in _PAIRS_OF_ENDS if all(end.matches(self.spare()) for end in x))
            roles[:2] = next(whole, roles[:2])
        for role in roles:
            if role == TIME and _is_no_time(role.matches(self.spare()), self.spare(), reserved):
                continue
            if len(matches := role.matches(self.spare())) > 1:
                raise ValueError(
                    f"columns {listed(matches)} could each be the {role.name}: "
                    f"choose with {role.name}="
                )
            self.found.update((role.name, label) for label in matches)

    def by_remembered_position(self, remembered: Mapping[str, Hashable]) -> None:
        for role in self.missing():
            at = remembered.get(role.name)
            if isinstance(at, str) and at.isdecimal():
                labels = self.table.labels[int(at) : int(at) + 1]
                self.found.update((role.name, label) for label in labels if label in self.spare())

    def time_by_values(self) -> None:
        dated = [x for x in self.spare() if not dates_something_else(x) and is_dated(self.table[x])]
        if len(dated) > 1:
            raise ValueError(f"columns {listed(dated)} could each be the time: choose with time=")
        self.found.update(("time", label) for label in dated)

    def by_position(self, schema: Schema, reserved: frozenset[Hashable]) -> None:
        table, found = self.table, self.found
        usual = dict(zip((role.name for role in schema.roles), table.labels, strict=False))
        if schema.is_query and "time" in usual and len(table.labels) >= ROW_WIDTH:
            usual["time"] = table.labels[ROW_WIDTH - 1]  # whole events, asked about as pairs
        if any(usual.get(name) != label for name, label in found.items()):
            missing = [end for end in schema.ends if end not in found]
            found.update(zip(missing, self.spare(), strict=False))
            return
        guessed = {x.name: usual[x.name] for x in self.missing() if x.name in usual}
        guessed = {name: label for name, label in guessed.items() if label not in reserved}
        if table.origin.is_file and not schema.is_query and not found:
            check_unnamed_ends(table, schema.ends)
        value = schema.value.name if schema.value else ""
        if value in guessed and _holds_times(table[guessed[value]]):
            label = guessed.pop(value)
            if "time" in guessed:
                raise ValueError(
                    f"column {label} holds times where the {value} should be: "
                    f"choose with {value}= and time="
                )
            guessed |= {"time": label} if TIME in self.missing() else {}
        found.update(guessed)


def _is_no_time(
    matches: list[Hashable], labels: list[Hashable], reserved: frozenset[Hashable]
) -> bool:
    """A column such as day is not the time if it is an attribute, or only a part of a date."""
    is_part = bool(named(labels, "month") and named(matches, "day") + named(matches, "year"))
    return (is_part or set(matches) <= reserved) and not Role("", TIME.aliases[:1]).matches(matches)


def _holds_times(column: Column) -> bool:
    return holds_unix_times(column) or holds_dates(column) or holds_packed_dates(column)
