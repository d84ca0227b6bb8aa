from . import Bytes, Doubles, Ids, Singles
from .groups import Contacts, Links, Log, Questions, Ratings

def replay_ratings(
    log: Log,
    links: Links,
    ratings: Ratings,
    asked: Questions,
    features: Doubles,
    start: int,
    stop: int,
    /,
) -> None:
    """For each question, apply the events that it may see, then fill its zeroed row of features."""

def replay_contacts(
    log: Log,
    links: Links,
    contacts: Contacts,
    asked: Questions,
    features: Singles,
    context: Ids,
    reach: Singles,
    start: int,
    stop: int,
    /,
) -> None:
    """As `replay_ratings`, with a column of features for each question.

    A target of ~p asks for the source's partner at place p, and gets the source if there is none.
    A row of `context` is the target, the pair's latest event, and each end's latest partners; -1
    is none.
    """

def list_contacts(
    log: Log,
    links: Links,
    contacts: Contacts,
    asked: Questions,
    busiest: Ids,
    is_two_sided: bool,
    new_only: bool,
    candidates: Ids,
    reach: Singles,
    is_listed: Bytes,
    start: int,
    stop: int,
    /,
) -> None:
    """A row of distinct targets for each source. It is -1 on entry, and stays so where they end."""
