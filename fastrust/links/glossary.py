"""Features of links in an analyst's words."""

_PHRASES = {
    "embeddedness": "number of shared neighbours",
    "resource_allocation": "shared neighbours who have few others",
    "jaccard": "share of all neighbours that both have",
    "overlap": "share of the smaller circle that both have",
    "paths": "source links to someone who links to target",
    "shared_targets": "both link to the same nodes",
    "shared_sources": "the same nodes link to both",
    "reverse_paths": "target links to someone who links to source",
    "bifan": "nodes with the source's targets link to target",
    "reverse_bifan": "target links to nodes with the source's sources",
    "three_step_paths": "chains of three arcs from source to target",
    "three_steps": "walks of three steps",
    "alike_by_sources": "nodes with the source's sources link to target",
    "alike_by_targets": "source links to nodes with the target's targets",
    "has_reverse": "target links to source",
    "reverse_grade": "weight of the target's link to source",
    "degree_product": "product of the two degrees",
    "alike_place": "alike in their attributes",
    "pair_sent": "events from source to target",
    "pair_received": "events from target to source",
    "pair_time_since_sending": "time since source last sent to target",
    "pair_time_since_receiving": "time since target last sent to source",
    "pair_came_next_last_time": "target came after the source's latest partner last time",
}
#: Features that differ only in how they are scaled share a phrase.
_SCALINGS = ("_normalized", "_allocated", "_cosine", "_lift", "_by_place", "_by_age", "_by_degree")


def phrase(feature: str) -> str:
    """
    >>> phrase("paths_cosine"), phrase("target_received_lately"), phrase("pair_last_weight")
    ('source links to someone who links to target', 'target: received lately', 'pair: last weight')
    """
    for scaling in _SCALINGS:
        feature = feature.removesuffix(scaling)
    if feature.startswith("fan_"):
        return "walks of three steps, for the degrees"
    grade, _, plain = feature.partition("_")
    if grade in ("heavy", "heaviest"):
        return f"{phrase(plain)}, by heavy edges"
    place, _, rest = feature.replace("_", " ").partition(" ")
    mark = ":" if place in ("source", "target", "pair") else ""
    return _PHRASES.get(feature, f"{place}{mark} {rest}".strip())
