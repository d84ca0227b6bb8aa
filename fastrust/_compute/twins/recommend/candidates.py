"""The twins of csrc/recommend/neighbors.hpp and candidates.hpp, which share their helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract import Bytes, Counts, Ids, Singles
from ...contract.groups import Catalogue, Choice, Queries, Table, Work
from .._jit import helper, twin

WINDOW, LONGEST_HISTORY, ALIKE_USERS, SEEDS, MOST_TERMS = 10, 500, 200, 30, 20
MOST_FRIENDS, POPULAR_PLACES, PROJECTIONS = 200, 10, 9
WEIGHT, SHARED, AFTER, BEFORE = range(4)
DEGREE, INVERSE_ROOT, INVERSE_NORM, FIRST_COPIED = range(4)
BY_NEIGHBORS, BY_USERS, BY_ORDER, BY_SIDE_DATA = range(4)
MET, OWN, BANNED, CANDIDATE = 1, 2, 4, 8
VALUE, COUNT, RECENCY, PAST_WEIGHT, LIKING, WORTH = range(6)
MEAN, WEIGHTED, LAST, USES = range(4)
RETRIEVAL, WALK, FROM_SHARE, TO_SHARE, COSINE, COSINE_SQUARED, LINKED, BEST_COSINE = range(8)
BEST_CONFIDENCE, LIKED_WALK, SECOND_WALK, ALIKE, MOST_ALIKE, EASE = range(8, 14)
RECENT_WALK, LAST_COSINE, AFTER_RECENT, BEFORE_RECENT, AFTER_LAST, BEFORE_LAST = range(14, 20)
NEAR_ANY, SECOND_NEAR, FRIENDS, CLOSE_FRIENDS, TERMS = range(20, 25)
BEST_TERM, OWN_COUNT, OWN_RECENCY, OWN_LIKING, PROJECTED = range(27, 32)
ITEM_DEGREE, ITEM_COPIED = PROJECTED + PROJECTIONS, PROJECTED + PROJECTIONS + 1
LENGTH, MEAN_VALUE, MEAN_DEGREE, FRIEND_COUNT, N_FEATURES = range(ITEM_COPIED + 4, ITEM_COPIED + 9)
DAMPED = (WALK, LIKED_WALK, SECOND_WALK, ALIKE, RECENT_WALK, NEAR_ANY, SECOND_NEAR, *range(16, 20))
Keys = NDArray[np.uint64]
f32: Any = np.float32
u32: Any = np.uint32
u64: Any = np.uint64


@helper
def _span(places: Counts, offsets: Counts, row: Any) -> tuple[int, int]:
    place = places[min(row, len(places) - 1)]
    return offsets[place], offsets[place + 1]


@helper
def _columns(table: Table, row: Any) -> Ids:
    first, end = _span(table.places, table.offsets, row)
    return table.columns[first:end]


@helper
def _values(table: Table, row: Any) -> Singles:
    first, end = _span(table.places, table.offsets, row)
    return table.values[first:end]


@helper
def _key(score: Any, number: Any) -> np.uint64:
    return u64(f32(score).view(u32)) << u64(32) | u64(u32(~np.int32(number)))


@helper
def _id_of(key: Any) -> Any:
    return np.int32(~u32(key))


@helper
def _score_of(key: Any) -> Any:
    return u32(key >> u64(32)).view(f32)


@helper
def _keep_best(keys: Keys, count: Any, k: int) -> int:
    if count <= k:
        return count
    shift, top, sizes = u64(51), u64(0), np.zeros(512, np.int32)
    for at in range(count):
        top = max(top, keys[at] >> shift)
    for at in range(count):
        sizes[min(top - (keys[at] >> shift), u64(511))] += 1
    last, total = 0, sizes[0]
    while total < k:
        last += 1
        total += sizes[last]
    boundary, n_boundary, kept = np.empty(sizes[last], u64), 0, u64(0)
    for at in range(count):
        key = keys[at]
        place = min(top - (key >> shift), u64(511))
        keys[kept] = key
        kept += u64(place < u64(last))
        if place == u64(last):
            boundary[n_boundary] = key
            n_boundary += 1
    boundary.sort()
    for at in range(np.int64(kept), k):
        keys[at] = boundary[n_boundary - k + at]
    return k


@twin
def list_neighbors(
    items: Ids,
    users_of: Table,
    items_of: Table,
    user_weights: Singles,
    damping: Singles,
    k: int,
    sums: Singles,
    pool: Ids,
    keys: Keys,
    lengths: Counts,
    neighbors: Ids,
    values: Singles,
) -> None:
    n_written, flat = 0, sums.reshape(-1)
    places, offsets, columns = items_of.places, items_of.offsets, items_of.columns
    for query, item in enumerate(items):
        n_met = u64(0)
        for user in _columns(users_of, item):
            first, end = _span(places, offsets, user)
            weight = user_weights[user] ** f32(1.2)
            for at in range(u64(first), u64(end)):
                other = u64(u32(columns[at]))
                cell = other * u64(4)
                pool[n_met] = other
                n_met += u64(flat[cell + u64(SHARED)] == 0)
                flat[cell] += weight
                flat[cell + u64(SHARED)] += f32(1)
            place = first if values.shape[1] == 4 else end
            while place < end and columns[place] != item:
                place += 1
            for gap in range(1, (WINDOW + 1) * (place < end)):
                if place + gap < end:
                    sums[columns[place + gap], AFTER] += f32(1 / gap)
                if place - gap >= first:
                    sums[columns[place - gap], BEFORE] += f32(1 / gap)
        n_others = u64(0)
        for at in range(n_met):
            j = u32(pool[at])
            keys[n_others] = _key(
                (sums[j, WEIGHT] + sums[j, AFTER] + sums[j, BEFORE]) * damping[j], j
            )
            n_others += u64(j != item)
        lengths[query] = _keep_best(keys, np.int64(n_others), k)
        for at in range(lengths[query]):
            neighbors[n_written] = best = _id_of(keys[at])
            for field in range(values.shape[1]):
                values[n_written, field] = sums[best, field]
            n_written += 1
        for at in range(n_met):
            j = u32(pool[at])
            sums[j, 0] = sums[j, 1] = sums[j, 2] = sums[j, 3] = 0


@helper
def _read_history(
    items: Ids, values: Singles, is_ordered: bool, high: float, states: Bytes, slots: Ids
) -> tuple[Ids, Singles, Any]:
    history = np.empty(min(len(items), LONGEST_HISTORY), np.int32)
    past, n_past, recency = np.zeros((len(history), 6), f32), 0, f32(1)
    for at in range(len(items) - 1, -1, -1):
        item = items[at]
        if not states[item] and n_past < LONGEST_HISTORY:
            history[n_past], past[n_past, VALUE], past[n_past, RECENCY] = (
                item,
                values[at, VALUE],
                recency,
            )
            past[n_past, PAST_WEIGHT] = recency + f32(0.1) if is_ordered else 1
            past[n_past, WORTH] = 1 if values[at, VALUE] >= f32(high) else 0.5
            n_past, recency = n_past + 1, max(recency * f32(0.7), f32(1e-8))
            slots[item] = n_past
        states[item] = OWN
        if slots[item]:
            past[slots[item] - 1, COUNT] += values[at, COUNT]
    mean, variance = f32(0), f32(0)
    for age in range(n_past):
        slots[history[age]] = 0
        past[age, VALUE] += np.log(past[age, COUNT])
        mean += past[age, VALUE] / f32(n_past)
    for age in range(n_past):
        variance += (past[age, VALUE] - mean) ** 2 / f32(n_past)
    for age in range(n_past):
        past[age, LIKING] = np.exp(0.7 * (past[age, VALUE] - mean) / (np.sqrt(variance) + 1e-2))
    return history[:n_past], past[:n_past], mean


@helper
def _alike_users(
    history: Ids,
    users_of: Table,
    damping: Singles,
    user_weights: Singles,
    met: Ids,
    keys: Keys,
    overlaps: Singles,
) -> Keys:
    n_met = u64(0)
    for item in history:
        weight = damping[item]
        for user in _columns(users_of, item):
            met[n_met] = user
            n_met += u64(overlaps[u32(user)] == 0)
            overlaps[u32(user)] += weight
    scale = f32(1) / np.sqrt(f32(max(len(history), 1)))
    for at in range(n_met):
        user = u32(met[at])
        keys[at], overlaps[user] = _key(overlaps[user] * user_weights[user] * scale, user), 0
    return keys[: _keep_best(keys, np.int64(n_met), ALIKE_USERS)].copy()


@helper
def _profile_terms(
    history: Ids, past: Singles, terms_of: Table, profile: Singles, pool: Ids
) -> Ids:
    n_terms = 0
    for age, item in enumerate(history):
        values = _values(terms_of, item)
        for at, term in enumerate(_columns(terms_of, item)):
            if not profile[term, USES]:
                pool[n_terms] = term
                n_terms += 1
            profile[term, USES] += 1
            profile[term, MEAN] += values[at, 0] / f32(len(history))
            profile[term, WEIGHTED] += values[at, 0] * past[age, PAST_WEIGHT]
            profile[term, LAST] += values[at, 0] * f32(age == 0)
    return pool[:n_terms].copy()


@helper
def _scatter(
    row: Ids,
    source: int,
    weight: Any,
    values: Singles,
    field: int,
    sums: Singles,
    pool: Ids,
    states: Bytes,
    n_met: Any,
) -> Any:
    """Add weight times a field of the values, or the weight alone where `field` is -1."""
    for at in range(len(row)):
        item = u32(row[at])
        pool[n_met] = item
        n_met += u64(states[item] == 0)
        states[item] |= MET
        sums[item, source] += weight if field < 0 else weight * values[at, field]
    return n_met


@helper
def _spread(
    catalogue: Catalogue,
    work: Work,
    history: Ids,
    past: Singles,
    alike: Keys,
    friends: Ids,
    terms: Ids,
    ease: Singles,
) -> Ids:
    sums, pool, states, keys, n_met = work.sums, work.pool, work.states, work.keys, u64(0)
    items_of, none = catalogue.items_of, catalogue.items_of.values
    for age, item in enumerate(history):
        row, links = _columns(catalogue.neighbors, item), _values(catalogue.neighbors, item)
        root = catalogue.statistics[item, INVERSE_ROOT]
        weight, recency = past[age, PAST_WEIGHT] * root, past[age, RECENCY] * root
        n_met = _scatter(row, BY_NEIGHBORS, weight, links, WEIGHT, sums, pool, states, n_met)
        for at in range(len(row) * catalogue.is_ordered):
            sums[u32(row[at]), BY_ORDER] += recency * (
                links[at, AFTER] + f32(0.5) * links[at, BEFORE]
            )
    for user in alike:
        row, weight = _columns(items_of, _id_of(user)), _score_of(user) * _score_of(user)
        n_met = _scatter(row, BY_USERS, weight, none, -1, sums, pool, states, n_met)
    for friend in friends:
        row, share = _columns(items_of, friend), f32(1 / len(friends))
        n_met = _scatter(row, BY_SIDE_DATA, share, none, -1, sums, pool, states, n_met)
    for at, term in enumerate(terms):
        keys[at] = _key(work.profile[term, MEAN] * work.profile[term, WEIGHTED], term)
    for key in keys[: _keep_best(keys, len(terms), MOST_TERMS)]:
        row, values = (
            _columns(catalogue.items_with, _id_of(key)),
            _values(catalogue.items_with, _id_of(key)),
        )
        weight = np.sqrt(_score_of(key) / f32(len(history)))
        n_met = _scatter(row, BY_SIDE_DATA, weight, values, 0, sums, pool, states, n_met)
    ease[:] = 0
    for age, item in enumerate(history):
        if item < len(ease):
            weights, worth = catalogue.ease[item], past[age, WORTH]
            for other in range(len(ease)):
                ease[other] += worth * weights[other]
    for other in range(len(ease)):
        if ease[other] > 0 and not states[other]:
            states[other], pool[n_met] = MET, other
            n_met += u64(1)
    return pool[:n_met]


@helper
def _admit(item: Any, candidates: Ids, n_chosen: int, states: Bytes, slots: Ids) -> int:
    states[item] |= CANDIDATE
    slots[item], candidates[n_chosen] = n_chosen, item
    return n_chosen + 1


@helper
def _admit_best(
    keys: Keys, count: Any, k: int, candidates: Ids, n_chosen: int, states: Bytes, slots: Ids
) -> int:
    best = keys[: _keep_best(keys, count, k)]
    best.sort()
    for key in best[::-1]:
        n_chosen = _admit(_id_of(key), candidates, n_chosen, states, slots)
    return n_chosen


@helper
def _choose(
    catalogue: Catalogue,
    choice: Choice,
    work: Work,
    met: Ids,
    history: Ids,
    past: Singles,
    has_friends: bool,
    ease: Singles,
    candidates: Ids,
    out: Singles,
) -> tuple[Ids, int]:
    sums, keys, states, slots = work.sums, work.keys, work.states, work.slots
    damping, is_allowed, n_dense = catalogue.damping, choice.is_allowed, len(ease)
    allows_all = not len(is_allowed)
    by_neighbors = by_users = by_order = by_side = by_ease = f32(1e-20)
    for item in met:
        j = u32(item)
        if allows_all or is_allowed[j]:
            by_neighbors = max(by_neighbors, sums[j, BY_NEIGHBORS] * damping[j])
            by_users = max(by_users, sums[j, BY_USERS] * damping[j])
            by_order = max(by_order, sums[j, BY_ORDER] * damping[j])
            by_side = max(by_side, sums[j, BY_SIDE_DATA])
            by_ease = max(by_ease, ease[j] if j < n_dense else f32(0))
    a, b, c = f32(1) / by_neighbors, f32(1) / by_users, f32(1) / by_order
    d, e = f32(0.7 if has_friends else 0.3) / by_side, f32(2) / by_ease

    def total(j: Any) -> Any:
        walks = (sums[j, 0] * a + sums[j, 1] * b + sums[j, 2] * c) * damping[j]
        return walks + sums[j, 3] * d + (max(ease[j], f32(0)) * e if j < n_dense else f32(0))

    count = u64(0)
    for item in met:
        keys[count] = _key(total(u32(item)), item)
        count += u64(allows_all or is_allowed[u32(item)] != 0)
    n_best = max(choice.n_new - POPULAR_PLACES, 0)
    n_chosen = _admit_best(keys, np.int64(count), n_best, candidates, 0, states, slots)
    n_seeds = min(n_chosen, SEEDS)
    for fill in (choice.hot, choice.popular):
        for item in fill:
            if n_chosen >= choice.n_new:
                break
            if states[item] <= MET and (allows_all or is_allowed[item]):
                n_chosen = _admit(item, candidates, n_chosen, states, slots)
    n_own = 0
    for age, item in enumerate(history):
        keys[n_own] = _key(past[age, COUNT] * f32(1 + 20 / (age + 5) * catalogue.is_ordered), item)
        n_own += (
            choice.n_own > 0 and (allows_all or is_allowed[item] != 0) and not states[item] & BANNED
        )
    n_chosen = _admit_best(keys, n_own, choice.n_own, candidates, n_chosen, states, slots)
    for slot, item in enumerate(candidates[:n_chosen]):
        out[RETRIEVAL, slot], out[EASE, slot] = (
            total(u32(item)),
            ease[item] if item < n_dense else 0,
        )
    return candidates[:n_chosen], n_seeds


@helper
def _hits(row: Ids, states: Bytes, places: Counts) -> Counts:
    """The places in a row of the candidates."""
    n_hits = u64(0)
    for at in range(len(row)):
        places[n_hits] = at
        n_hits += u64(states[u32(row[at])] >> 3)
    return places[:n_hits]


@helper
def _add_link_features(
    catalogue: Catalogue,
    work: Work,
    history: Ids,
    past: Singles,
    chosen: Ids,
    n_seeds: int,
    places: Counts,
    out: Singles,
) -> None:
    statistics, states, slots = catalogue.statistics, work.states, work.slots
    for age, item in enumerate(history):
        row, links = _columns(catalogue.neighbors, item), _values(catalogue.neighbors, item)
        root, doubted = statistics[item, INVERSE_ROOT], f32(1) / (statistics[item, DEGREE] + f32(3))
        recency, is_last = past[age, RECENCY], f32(age == 0)
        for at in _hits(row, states, places):
            slot, other_root = u32(slots[row[at]]), statistics[row[at], INVERSE_ROOT]
            walk, cosine = links[at, WEIGHT] * root, links[at, SHARED] * root * other_root
            out[WALK, slot] += walk
            out[LIKED_WALK, slot] += walk * past[age, LIKING]
            out[FROM_SHARE, slot] += walk * root
            out[TO_SHARE, slot] += links[at, WEIGHT] * other_root * other_root
            out[COSINE, slot] += cosine
            out[COSINE_SQUARED, slot] += cosine * cosine
            out[LINKED, slot] += f32(1)
            out[BEST_COSINE, slot] = max(out[BEST_COSINE, slot], cosine)
            out[BEST_CONFIDENCE, slot] = max(
                out[BEST_CONFIDENCE, slot], links[at, SHARED] * doubted
            )
            if catalogue.is_ordered:
                after, before = links[at, AFTER] * root, links[at, BEFORE] * root
                out[RECENT_WALK, slot] += walk * recency
                out[LAST_COSINE, slot] += cosine * is_last
                out[AFTER_RECENT, slot] += after * recency
                out[BEFORE_RECENT, slot] += before * recency
                out[AFTER_LAST, slot] += after * is_last
                out[BEFORE_LAST, slot] += before * is_last
                out[NEAR_ANY, slot] += after + before
    for seed, item in enumerate(chosen[:n_seeds]):
        row, links = _columns(catalogue.neighbors, item), _values(catalogue.neighbors, item)
        weight = out[RETRIEVAL, seed] * statistics[item, INVERSE_ROOT]
        for at in _hits(row, states, places):
            slot = u32(slots[row[at]])
            out[SECOND_WALK, slot] += weight * links[at, WEIGHT]
            if catalogue.is_ordered:
                out[SECOND_NEAR, slot] += weight * (links[at, AFTER] + f32(0.5) * links[at, BEFORE])


@helper
def _add_user_features(
    catalogue: Catalogue, work: Work, alike: Keys, friends: Ids, places: Counts, out: Singles
) -> None:
    items_of, states, slots = catalogue.items_of, work.states, work.slots
    for user in alike:
        row, likeness = _columns(items_of, _id_of(user)), _score_of(user)
        for at in _hits(row, states, places):
            out[ALIKE, slots[row[at]]] += likeness
            out[MOST_ALIKE, slots[row[at]]] += likeness * likeness * likeness
    for friend in friends:
        row, closeness = _columns(items_of, friend), f32(1)
        for item in row:
            closeness += f32(states[item] & OWN != 0)
        closeness *= catalogue.user_weights[friend]
        for at in _hits(row, states, places):
            out[FRIENDS, slots[row[at]]] += f32(1 / len(friends))
            out[CLOSE_FRIENDS, slots[row[at]]] += closeness * closeness


@helper
def _add_projections(
    catalogue: Catalogue, history: Ids, past: Singles, chosen: Ids, out: Singles
) -> None:
    vectors, statistics = catalogue.vectors, catalogue.statistics
    sums, rank = np.zeros_like(catalogue.filters), vectors.shape[1]
    length, total_recency = f32(len(history)), past[:, RECENCY].sum()
    for age, item in enumerate(history):
        root, unit, vector = (
            statistics[item, INVERSE_ROOT],
            statistics[item, INVERSE_NORM],
            vectors[item],
        )
        liked, last, recent = (
            root * past[age, LIKING],
            unit * f32(age == 0),
            unit * past[age, RECENCY],
        )
        weights = (
            root,
            root,
            root,
            root,
            liked,
            unit / length,
            last,
            recent / total_recency,
            f32(1) / length,
        )
        for p in range(PROJECTIONS):
            weight = weights[p]
            for at in range(rank):
                sums[p, at] += weight * vector[at]
    sums *= catalogue.filters
    for slot, item in enumerate(chosen[: len(chosen) * (len(history) > 0)]):
        vector, root, unit = (
            vectors[item],
            f32(1) / statistics[item, INVERSE_ROOT],
            statistics[item, INVERSE_NORM],
        )
        for p in range(PROJECTIONS):
            product = f32(0)
            for at in range(rank):
                product += sums[p, at] * vector[at]
            out[PROJECTED + p, slot] = product * (root if p < 5 else unit if p < 8 else f32(1))


@helper
def _add_plain_features(
    catalogue: Catalogue, work: Work, history: Ids, past: Singles, chosen: Ids, out: Singles
) -> None:
    statistics, profile, log_degree = catalogue.statistics, work.profile, 0.0
    for age, item in enumerate(history):
        log_degree -= 2 * np.log(statistics[item, INVERSE_ROOT]) / len(history)
        if work.states[item] >= CANDIDATE:
            slot = work.slots[item]
            out[OWN_COUNT, slot], out[OWN_RECENCY, slot] = past[age, COUNT], 1 / (age + 1)
            out[OWN_LIKING, slot] = past[age, LIKING]
    places, offsets, terms, values = catalogue.terms_of
    for slot, item in enumerate(chosen):
        work.slots[item] = 0
        for feature in DAMPED:
            out[feature, slot] *= catalogue.damping[item]
        first, end = _span(places, offsets, item)
        for at in range(first, end):
            for kind in (MEAN, WEIGHTED, LAST):
                out[TERMS + kind, slot] += values[at, 0] * profile[terms[at], kind]
            out[BEST_TERM, slot] = max(
                out[BEST_TERM, slot], values[at, 0] * profile[terms[at], MEAN]
            )
        out[ITEM_DEGREE, slot] = statistics[item, DEGREE]
        for at in range(4):
            out[ITEM_COPIED + at, slot] = statistics[item, FIRST_COPIED + at]
    out[LENGTH, : len(chosen)], out[MEAN_DEGREE, : len(chosen)] = len(history), np.exp(log_degree)


@twin
def describe_candidates(
    catalogue: Catalogue,
    queries: Queries,
    choice: Choice,
    work: Work,
    candidates: Ids,
    features: Singles,
    start: int,
    stop: int,
) -> None:
    ease, states, sums = np.empty(catalogue.ease.shape[1], f32), work.states, work.sums
    places = work.keys.view(np.int64)  # free once the candidates are chosen
    for query in range(start, stop):
        row, out = queries.rows[query], features[(query - start) * N_FEATURES :]
        own, banned = _columns(queries.clicks, row), _columns(queries.banned, query)
        friends = _columns(queries.friends, row)[:MOST_FRIENDS]
        history, past, mean = _read_history(
            own,
            _values(queries.clicks, row),
            catalogue.is_ordered,
            catalogue.high,
            states,
            work.slots,
        )
        for item in banned:
            states[item] |= BANNED
        alike = _alike_users(
            history,
            catalogue.users_of,
            catalogue.damping,
            catalogue.user_weights,
            work.pool,
            work.keys,
            work.overlaps,
        )
        terms = _profile_terms(history, past, catalogue.terms_of, work.profile, work.pool)
        met = _spread(catalogue, work, history, past, alike, friends, terms, ease)
        chosen, n_seeds = _choose(
            catalogue,
            choice,
            work,
            met,
            history,
            past,
            len(friends) > 0,
            ease,
            candidates[query - start],
            out,
        )
        _add_link_features(catalogue, work, history, past, chosen, n_seeds, places, out)
        _add_user_features(catalogue, work, alike, friends, places, out)
        _add_projections(catalogue, history, past, chosen, out)
        _add_plain_features(catalogue, work, history, past, chosen, out)
        out[MEAN_VALUE, : len(chosen)], out[FRIEND_COUNT, : len(chosen)] = mean, len(friends)
        for touched in (own, banned, met, chosen):
            for item in touched:
                j = u32(item)
                states[j] = sums[j, 0] = sums[j, 1] = sums[j, 2] = sums[j, 3] = 0
        for term in terms:
            work.profile[term] = 0
