import numpy as np

from ...contract import Bytes, Ids, Singles
from ...contract.groups import Contacts, Links, Log, Questions
from .._jit import inlined, twin
from . import contacts as c
from .replay import find_arc, time_of

_WALKED, _SHOWN, _NEVER = 20, 8, 1e30
_MOST_REACHED = _WALKED * (_WALKED + 1) + 1
#: Where each group of features starts.
_TARGET, _PAIR, _WALKS = 27, 54, 85


@inlined
def _step(contacts: Contacts, node: int, place: int, middle: float) -> tuple[float, ...]:
    ticks = contacts.clock[0] - contacts.latest[node, c.PARTNERS + place]
    return 1.0, 1 / (1 + place), 1 / (1 + ticks * contacts.fading[1] / np.log(2)), middle


@inlined
def _middle_weight(contacts: Contacts, node: int) -> float:
    return 1 / np.sqrt(contacts.node_counts[node, c.DEGREE])


@inlined
def _clear(reach: Singles, touched: Ids) -> None:
    for node in touched:
        for at in range(2 * c.RATES):
            reach[node, at] = 0


@inlined
def _walk_from(contacts: Contacts, source: int, reach: Singles, touched: Ids) -> int:
    n_touched = n_near = c.n_partners(contacts, source, _WALKED)
    for i in range(n_near):
        middle = touched[i] = contacts.latest[source, i]
        weights = _step(contacts, source, i, _middle_weight(contacts, middle))
        for kind in range(c.RATES):
            reach[middle, kind] = weights[kind]
    for i in range(n_near):
        middle = touched[i]
        for j in range(c.n_partners(contacts, middle, _WALKED)):
            far = touched[n_touched] = contacts.latest[middle, j]
            n_touched += reach[far, 0] + reach[far, c.RATES] == 0
            weights = _step(contacts, middle, j, 1.0)
            for kind in range(c.RATES):
                reach[far, c.RATES + kind] += reach[middle, kind] * weights[kind]
    for kind in range(c.RATES):
        reach[source, c.RATES + kind] = 0
    return n_touched


@inlined
def _since(log: Log, time: float, event: int) -> float:
    return time - time_of(log, event - 1) if event else _NEVER


@inlined
def _describe_node(log: Log, contacts: Contacts, node: int, time: float, out: Singles) -> None:
    counts, rates, now = contacts.node_counts[node], contacts.node_rates[node], contacts.clock[0]
    for side in range(2):
        out[side] = counts[c.NODE_EVENTS + side]
        out[2 + side] = _since(log, time, counts[c.NODE_LATEST + side])
    for at in range(3):
        out[4 + at] = now - counts[c.NODE_CLOCK + at] if counts[c.DEGREE] else _NEVER
    out[7], out[8] = counts[c.DEGREE], counts[c.RUN]
    out[9], out[10], out[11] = rates[c.NEW_SHARE], rates[c.RUN_SHARE], min(out[2], out[3])
    out[12] = out[13] = out[14] = _NEVER
    if counts[c.NODE_PAUSES]:
        out[12], out[13] = rates[c.NODE_PAUSE], np.exp(rates[c.LOG_PAUSE])
        out[14] = out[11] / out[13]
    for rate in range(c.RATES):
        share = c.kept(contacts, rate, now - counts[c.NODE_CLOCK])
        for at in range(rate, c.NEW_SHARE, c.RATES):
            out[15 + at] = rates[at] * share


@inlined
def _describe_strangers(out: Singles) -> None:
    for at in range(_WALKS - _PAIR):
        out[at] = _NEVER if 2 <= at < 10 or at in (22, 23, 27, 28) else 0
    out[21] = out[26] = c.PARTNERS


@inlined
def _describe_pair(
    log: Log, contacts: Contacts, u: int, v: int, arc: int, time: float, out: Singles
) -> None:
    counts, rates = contacts.link_counts[arc >> 1], contacts.link_rates[arc >> 1]
    way, now = arc & 1, contacts.clock[0]
    for side in range(2):
        own = side if log.both_ways else side ^ way
        out[side] = counts[c.ARC_EVENTS + own]
        out[2 + side] = _since(log, time, counts[c.ARC_LATEST + own])
    last, n_events = max(counts[c.ARC_LATEST], counts[c.ARC_LATEST + 1]), out[0] + out[1]
    lasted = np.float32(time_of(log, last - 1) - time_of(log, counts[c.LINK_FIRST] - 1))
    out[4] = _since(log, time, last)
    out[5], out[6] = now - counts[c.LINK_CLOCK], now - counts[c.LINK_FIRST_CLOCK]
    out[7] = out[8] = out[9] = _NEVER
    if lasted > 0:
        out[7], out[8], out[9] = rates[c.LINK_PAUSE], lasted / n_events, out[4] * n_events / lasted
    for rate in range(c.RATES):
        out[10 + rate] = rates[rate] * c.kept(contacts, rate, now - counts[c.LINK_CLOCK])
    left = contacts.node_counts[u, c.LATEST_ARC] - 1
    out[14] = contacts.link_counts[left >> 1, c.SUCCESSOR + (left & 1)] == v + 1
    out[15] = n_events / c.n_events(contacts, u)
    out[16], out[17] = (
        0 if np.isnan(log.weights[last - 1]) else log.weights[last - 1],
        rates[c.TOTAL],
    )
    for end in range(2):
        node, tail, at = v if end else u, way ^ end, 21 + 5 * end
        others = c.n_events(contacts, node) - counts[c.TAIL_EVENTS + tail]
        for rate in range(end, 2):
            share = rates[c.TAIL_SHARES + 2 * tail + rate]
            out[18 + end + rate] = share * c.kept(contacts, c.RATES + rate, others)
        lag = contacts.node_counts[node, c.NODE_CLOCK] - counts[c.LINK_CLOCK]
        out[at], out[at + 1], out[at + 2] = c.place(contacts, node, u ^ v ^ node), lag, others
        for rate in range(2, c.RATES):
            faded = contacts.node_rates[node, rate] + contacts.node_rates[node, c.RATES + rate]
            out[at + 1 + rate] = rates[rate] * c.kept(contacts, rate, lag) / faded


@twin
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
) -> None:
    touched, n_touched, walked_from = np.empty(_MOST_REACHED, np.int32), 0, -1
    out = np.empty(len(features), np.float32)
    of_target, of_pair = out[_TARGET:], out[_PAIR:]
    described, described_at = -1, 0.0
    for at in range(start, stop):
        if c.advance(log, links, contacts, asked.visible[at]):
            walked_from = described = -1
        u, v, time = asked.sources[at], asked.targets[at], asked.times[at]
        if v < 0:
            v = contacts.latest[u, ~v] if ~v < c.n_partners(contacts, u, c.PARTNERS) else u
        if u != described or time != described_at:
            _describe_node(log, contacts, u, time, out)
            described, described_at = u, time
        _describe_node(log, contacts, v, time, of_target)
        arc = find_arc(links.table, u, v)
        context[at, 0], context[at, 1] = v, -1
        if arc < 0:
            _describe_strangers(of_pair)
        else:
            _describe_pair(log, contacts, u, v, arc, time, of_pair)
            latest = contacts.link_counts[arc >> 1, c.ARC_LATEST : c.ARC_LATEST + 2]
            context[at, 1] = max(latest[0], latest[1]) - 1

        for kind in range(2 * c.RATES):
            out[_WALKS + kind] = 0
        n_near = c.n_partners(contacts, v, 0 if u == v else _WALKED)
        if n_near and walked_from != u:
            _clear(reach, touched[:n_touched])
            n_touched, walked_from = _walk_from(contacts, u, reach, touched), u
        for j in range(n_near):
            near = contacts.latest[v, j]
            if reach[near, 0] + reach[near, c.RATES]:
                last = _step(contacts, v, j, _middle_weight(contacts, near))
                for kind in range(2 * c.RATES):
                    out[_WALKS + kind] += reach[near, kind] * last[kind % c.RATES]
        for feature in range(len(out)):
            features[feature, at] = out[feature]
        for end in range(2):
            node = v if end else u
            for j in range(_SHOWN):
                is_there = j < contacts.node_counts[node, c.DEGREE]
                context[at, 2 + end * _SHOWN + j] = contacts.latest[node, j] if is_there else -1
    _clear(reach, touched[:n_touched])


@inlined
def _is_open(links: Links, new_only: bool, is_listed: Bytes, u: int, v: int) -> bool:
    return v != u and is_listed[v] == 0 and (not new_only or find_arc(links.table, u, v) < 0)


@twin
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
) -> None:
    width = candidates.shape[1]
    touched = np.empty(c.PARTNERS * _WALKED, np.int32)
    weights = np.empty(len(touched), np.float32)

    def offer(row: Ids, size: int, u: int, v: int) -> int:
        if size == width or not _is_open(links, new_only, is_listed, u, v):
            return size
        row[size], is_listed[v] = v, 1
        return size + 1

    for at in range(start, stop):
        c.advance(log, links, contacts, asked.visible[at])
        u, row, size = asked.sources[at], candidates[at], 0
        if not new_only:
            for i in range(c.n_partners(contacts, u, c.PARTNERS)):
                size = offer(row, size, u, contacts.latest[u, i])
            arc = contacts.node_counts[u, c.NEWEST_ARC] - 1
            while arc >= 0 and size < 2 * (width // 4):
                size = offer(row, size, u, contacts.link_counts[arc >> 1, c.ENDS] ^ u)
                arc = contacts.link_counts[arc >> 1, c.OLDER_ARC + (arc & 1)] - 1

        n_touched = _walk_from(contacts, u, reach, touched)
        for i in range(n_touched):
            weights[i] = -reach[touched[i], c.RATES + 1] - reach[touched[i], c.RATES + 3]
        _clear(reach, touched[:n_touched])
        best = np.argsort(weights[:n_touched])[: width // 4]
        best = best[weights[best] < 0]
        middles, shares, n_touched = touched[best], weights[best], 0
        for i in range(0 if is_two_sided else len(middles)):
            size = offer(row, size, u, middles[i])

        for i in range(min(len(middles), c.PARTNERS)):
            share = shares[i] * _middle_weight(contacts, middles[i])
            for j in range(c.n_partners(contacts, middles[i], _WALKED)):
                far = contacts.latest[middles[i], j]
                if reach[far, 0] == 0:
                    touched[n_touched] = far
                    n_touched += 1
                reach[far, 0] += share / (4 + j)
        for i in range(n_touched):
            is_open = _is_open(links, new_only, is_listed, u, touched[i])
            weights[i], reach[touched[i], 0] = reach[touched[i], 0] if is_open else 0, 0
        for i in np.argsort(weights[:n_touched])[: width // 4]:
            size = offer(row, size, u, touched[i])

        for v in busiest:
            size = offer(row, size, u, v)
            if size == width:
                break
        for i in range(size):
            is_listed[row[i]] = 0
