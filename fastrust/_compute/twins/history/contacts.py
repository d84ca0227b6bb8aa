import numpy as np

from ...contract.groups import Contacts, Links, Log
from .._jit import inlined
from .replay import EVENTS, next_event, time_of

PARTNERS, RATES = 32, 4
NODE_EVENTS, NODE_LATEST = 0, 2
NODE_CLOCK, NODE_FIRST_CLOCK, NEW_PARTNER_CLOCK, DEGREE = range(4, 8)
RUN, NODE_PAUSES, LATEST_ARC, NEWEST_ARC = range(8, 12)
NEW_FADED = 2 * RATES
NEW_SHARE, RUN_SHARE, NODE_PAUSE, LOG_PAUSE = range(12, 16)
ARC_EVENTS, ARC_LATEST, TAIL_EVENTS, SUCCESSOR, OLDER_ARC = range(0, 10, 2)
ENDS, LINK_CLOCK, LINK_FIRST_CLOCK, LINK_FIRST = range(10, 14)
TAIL_SHARES, LINK_PAUSE, TOTAL = 4, 8, 9


@inlined
def kept(contacts: Contacts, rate: int, ticks: int) -> np.float32:
    return np.exp(-min(contacts.fading[rate] * np.float32(ticks), np.float32(40)))


@inlined
def n_events(contacts: Contacts, node: int) -> int:
    return contacts.node_counts[node, NODE_EVENTS] + contacts.node_counts[node, NODE_EVENTS + 1]


@inlined
def n_partners(contacts: Contacts, node: int, most: int) -> int:
    return min(contacts.node_counts[node, DEGREE], most)


@inlined
def place(contacts: Contacts, node: int, partner: int) -> int:
    for at in range(n_partners(contacts, node, PARTNERS)):
        if contacts.latest[node, at] == partner:
            return at
    return PARTNERS


@inlined
def _meet(
    log: Log, contacts: Contacts, event: int, node: int, arc: int, side: int, is_new: bool
) -> None:
    counts, rates, now = contacts.node_counts[node], contacts.node_rates[node], contacts.clock[0]
    partner = contacts.link_counts[arc >> 1, ENDS] ^ node
    was_at = PARTNERS if is_new else place(contacts, node, partner)
    if not counts[DEGREE]:
        counts[NODE_FIRST_CLOCK] = now
    elif was_at:
        left = counts[LATEST_ARC] - 1
        contacts.link_counts[left >> 1, SUCCESSOR + (left & 1)] = partner + 1
    before = max(counts[NODE_LATEST], counts[NODE_LATEST + 1])
    pause = np.float32(time_of(log, event) - time_of(log, before - 1) if before else 0)
    if pause > 0:
        counts[NODE_PAUSES] += 1
        rates[NODE_PAUSE] = pause
        rates[LOG_PAUSE] += (np.log(pause) - rates[LOG_PAUSE]) / min(counts[NODE_PAUSES], 10)
    for rate in range(RATES):
        share = kept(contacts, rate, now - counts[NODE_CLOCK])
        for at in range(rate, NEW_SHARE, RATES):
            rates[at] *= share
        rates[side * RATES + rate] += 1
        rates[NEW_FADED + rate] += is_new
    counts[NODE_EVENTS + side] += 1
    counts[NODE_LATEST + side] = event + 1
    step = 1 / min(n_events(contacts, node), 10)
    rates[NEW_SHARE] += (is_new - rates[NEW_SHARE]) * step
    rates[RUN_SHARE] += ((was_at == 0) - rates[RUN_SHARE]) * step
    counts[RUN] = 1 if was_at else counts[RUN] + 1
    counts[NODE_CLOCK], counts[LATEST_ARC] = now, arc + 1
    if is_new:
        contacts.link_counts[arc >> 1, OLDER_ARC + (arc & 1)] = counts[NEWEST_ARC]
        counts[DEGREE] += 1
        counts[NEW_PARTNER_CLOCK], counts[NEWEST_ARC] = now, arc + 1
    row = contacts.latest[node]
    for at in range(min(was_at, counts[DEGREE] - 1, PARTNERS - 1), 0, -1):
        row[at], row[PARTNERS + at] = row[at - 1], row[PARTNERS + at - 1]
    row[0], row[PARTNERS] = partner, now


@inlined
def _apply(log: Log, contacts: Contacts, event: int, arc: int, is_new: bool) -> None:
    if not event or log.times[event] > log.times[event - 1]:
        contacts.clock[0] = event
    u, v, now = log.sources[event], log.targets[event], contacts.clock[0]
    counts, rates = contacts.link_counts[arc >> 1], contacts.link_rates[arc >> 1]
    if is_new:
        counts[ENDS], counts[LINK_FIRST_CLOCK], counts[LINK_FIRST] = u ^ v, now, event + 1
    elif now > counts[LINK_CLOCK]:
        before = max(counts[ARC_LATEST], counts[ARC_LATEST + 1])
        rates[LINK_PAUSE] = time_of(log, event) - time_of(log, before - 1)
    for rate in range(RATES):
        share = 0 if is_new else kept(contacts, rate, now - counts[LINK_CLOCK])
        rates[rate] = rates[rate] * share + 1
    if not np.isnan(log.weights[event]):
        rates[TOTAL] += log.weights[event]
    side = 0 if log.both_ways else arc & 1
    counts[ARC_EVENTS + side] += 1
    counts[ARC_LATEST + side], counts[LINK_CLOCK] = event + 1, now

    for end in range(2):
        node, tail = v if end else u, (arc & 1) ^ end
        _meet(log, contacts, event, node, arc ^ end, 0 if log.both_ways else end, is_new)
        own = n_events(contacts, node)
        for rate in range(2):
            at = TAIL_SHARES + 2 * tail + rate
            share = 0 if is_new else kept(contacts, RATES + rate, own - counts[TAIL_EVENTS + tail])
            rates[at] = rates[at] * share + 1
        counts[TAIL_EVENTS + tail] = own


@inlined
def advance(log: Log, links: Links, contacts: Contacts, visible: int) -> bool:
    is_behind = links.used[EVENTS] < visible
    while links.used[EVENTS] < visible:
        event, arc, is_new = next_event(log, links)
        _apply(log, contacts, event, arc, is_new)
    return is_behind
