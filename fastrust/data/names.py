"""What the names of columns mean."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from .numbers import AS_ASCII
from .tables import listed

#: A column's name or position. None finds it by the usual names; False says that there is none.
ColumnChoice = Hashable | None

#: RecBole and Neo4j write a type after each name.
_TYPE_SUFFIX = re.compile(r":(?:(?:token|float)(?:_seq)?|int|long|double|string|boolean)$")
_ROW_NUMBER = re.compile(r"|unnamed\d+|index|id|row|rowid|no")
_RECORD_KEY = re.compile(
    r"(?:order|txn?|trx|trans|transaction|invoice|payment|transfer|purchase|sale|event|review"
    r"|rating|record|edge|link|row|line|log|message|msg|ticket|receipt|booking|request|click|case)"
    r"(?:id|no|nr|num|number|key|ref|hash|uuid)|txn?|key|ref|reference|uuid|guid|pk|hash|serial"
    r"|order|invoice|transaction"
)
_ID = re.compile(r".*(?:[\W_](?i:id)|[a-z]I[dD])")
_NOTE = re.compile(r"(?:note|remark|comment|memo)s?")
_RELATION = re.compile(
    r"(?:edge|link|event|interaction|relation(?:ship)?|rel|tie|action)?(?:type|kind|label|class)"
    r"|relation(?:ship)?(?:id|name)?|rel|predicate|interaction|action|event|verb|status|split"
)
_OTHER_DATE = re.compile(
    r".*(?:releas|publi|launch|birth|dob|signup|regist|join|since|expir|ship|deliver|first|last).*"
)
_MEASURE = re.compile(r"amount|price|cost|total|value|count|quantity|qty|duration|distance|length")


class Role(NamedTuple):
    """A column that a job reads."""

    name: str
    #: Groups of space-separated header names, surest first.
    aliases: tuple[str, ...]

    def matches(self, labels: Iterable[Hashable]) -> list[Hashable]:
        """The labels in the surest group that has any."""
        ranks = {label: at for label in labels if (at := _rank(self, str(label))) is not None}
        return [label for label, rank in ranks.items() if rank == min(ranks.values())]


@lru_cache(4096)
def _rank(role: Role, label: str) -> int | None:
    name = plain_name(label)
    stems = {name, re.sub(r"(node|user|account)?(id|name)?$", "", name), name.removesuffix("id")}
    if is_record_key(label):  # click_id does not say whether there was a click
        stems = {name}
    return next((at for at, names in enumerate(role.aliases) if stems & set(names.split())), None)


_STARS = (
    "rating ratings stars star",
    "score overall grade bookrating",
    "userrating myrating starrating reviewrating reviewscore userscore",
)
SOURCE = Role(
    "source",
    (
        "source src from rater trustor truster sender voter follower",
        "buyer node1 user1",
        "payer startid",
    ),
)
TARGET = Role(
    "target",
    (
        "target tgt dst dest destination to ratee trustee receiver recipient followee",
        "seller node2 user2",
        "payee endid",
    ),
)
USER = Role(
    "user",
    (
        "user customer uid",
        "reviewer rater member visitor account client",
        "buyer shopper listener author",
        "card cardholder",
    ),
)
ITEM = Role(
    "item",
    (
        "item movie product iid",
        "book film song track game article business asin isbn sku anime",
        "artist album video page venue place poi merchant shop store restaurant hashtag paper",
        "device ip terminal",
    ),
)
WEIGHT = Role("weight", ("weight sign rating stars trust", "score vote polarity"))
RATING = Role("rating", _STARS)
COUNT = Role(
    "count",
    (
        _STARS[0],
        # A log of impressions marks its clicks with 1, and a count of 0 is no click.
        "click clicked isclick isclicked",
        "count counts plays playcount clicks views quantity qty weight",
        *_STARS[1:],
        "like liked purchased bought",
        "label",
    ),
)
LIKE = Role("like", ("like likes liked thumb thumbs", "vote label", *_STARS))
TIME = Role(
    "time",
    (
        "time timestamp date datetime unixtime",
        "ts createdat created when day year",
        "asof eventtime eventdate txntime txndate transactiontime transactiondate ratedat timeutc",
    ),
)


@lru_cache(4096, typed=True)
def plain_name(label: Hashable) -> str:
    """A header without its letter case, spaces, punctuation and type.

    >>> plain_name("User ID:token")
    'userid'
    """
    return re.sub(r"[\W_]", "", _TYPE_SUFFIX.sub("", str(label).casefold()))


def plain_word(text: str) -> str:
    """A label or a level, without its letter case and final full stop. A lone a is not A."""
    text = unicodedata.normalize("NFC", text.strip()).translate(AS_ASCII)
    return text.removesuffix(".").casefold() if len(text) > 1 else text


def is_row_number(label: Hashable) -> bool:
    return bool(_ROW_NUMBER.fullmatch(plain_name(label)))


def is_record_key(label: Hashable) -> bool:
    """Whether it names the rows themselves, as order_id does."""
    return is_row_number(label) or bool(_RECORD_KEY.fullmatch(plain_name(label)))


def is_id(label: Hashable) -> bool:
    """Whether it names the rows, or anything else, as shop_id does."""
    return is_record_key(label) or bool(_ID.fullmatch(str(label)))


def is_note(label: Hashable) -> bool:
    return bool(_NOTE.fullmatch(plain_name(label)))


def dates_something_else(label: Hashable) -> bool:
    """Whether a date of this name is not that of its row, as release_date is not."""
    return bool(_OTHER_DATE.fullmatch(plain_name(label)))


def describes_an_edge(label: Hashable) -> bool:
    """Whether it names a relation's type, a measure or a note, none of which is a node."""
    return is_note(label) or any(x.fullmatch(plain_name(label)) for x in (_RELATION, _MEASURE))


def opposite_ends(labels: Iterable[Hashable]) -> list[tuple[Hashable, Hashable]]:
    """The pairs of names that differ only in a word for the source and one for the target.

    >>> opposite_ends(["step", "nameDest", "nameOrig"])
    [('nameOrig', 'nameDest')]
    """
    words = {x: re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", str(x)) for x in labels}
    sources, targets = (
        {
            plain_name("".join(parts[:at] + parts[at + 1 :])): label
            for label, parts in words.items()
            for at, word in enumerate(parts)
            if word.lower() in " ".join((*role.aliases, more)).split()
        }
        for role, more in ((SOURCE, "orig origin originator"), (TARGET, "beneficiary"))
    )
    return [(sources[rest], targets[rest]) for rest in sources if rest in targets]


def named(labels: Iterable[Hashable], name: Hashable) -> list[Hashable]:
    """The labels that spell `name`; only that one, if it is there exactly."""
    same = [label for label in labels if plain_name(label) == plain_name(name)]
    return [name] if name in same else same


def choose_column(labels: Sequence[Hashable], choice: Hashable, role: str) -> Hashable:
    """The label that a caller means by a name, in any letter case, or by a position from 0."""
    if choice in labels:
        return choice
    if len(same := named(labels, choice)) == 1:
        return same[0]
    if str(choice).isdecimal() and int(str(choice)) < len(labels):
        return labels[int(str(choice))]
    raise ValueError(f"there is no column {choice!r} for the {role}: found {listed(labels)}")
