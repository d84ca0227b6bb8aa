"""Features in an analyst's words. The source rates; the target is rated."""

from itertools import product

_VERBS = {"pos": "trusts", "neg": "distrusts"}
_TRIADS = {
    "paths": "source {} someone who {} target",
    "shared_targets": "source {} someone whom target {}",
    "shared_sources": "someone {} source and {} target",
    "reverse_paths": "someone {} source, and target {} them",
}

_PHRASES = {
    **{
        f"{shape}_{first}_{second}": phrase.format(_VERBS[first], _VERBS[second])
        for shape, phrase in _TRIADS.items()
        for first, second in product(_VERBS, repeat=2)
    },
    **{shape: phrase.format("rates", "rates") for shape, phrase in _TRIADS.items()},
    "embeddedness": "number of shared contacts",
    "resource_allocation": "shared contacts who have few others",
    "jaccard": "share of all contacts that both have",
    "overlap": "share of the smaller circle that both have",
    "balance": "shared contacts treat both alike",
    "trusted_peers_verdict": "verdict on target of those whom source trusts",
    "shared_targets_agreement": "the two agree about others",
    "unseen_account": "an account has not been seen before",
    "has_reverse": "target has rated source",
    "reverse_sign": "whether target trusts source",
    "reverse_rating": "target's rating of source",
    "expected_trust": "source's generosity plus target's reputation",
    "agreeing_raters_vote": "vote on target by raters who agree with source",
    "agreeing_raters_opinion": "mean view of target by raters who agree with source",
    "similar_raters_opinion": "view of target by raters in source's circles",
    "similar_raters": "target's raters in source's circles",
    "agreeing_ratees_vote": "source's vote on accounts rated like target",
    "agreeing_ratees_opinion": "source's mean view of accounts rated like target",
    "similar_ratees_opinion": "source's view of accounts in target's circles",
    "similar_ratees": "source's ratees in target's circles",
    "era_gap": "time between the two's main activity",
    "time_from_targets_trusted_spell": "time between source's activity and trust in target",
    "time_from_targets_distrusted_spell": "time between source's activity and distrust of target",
    "nearer_targets_trusted_spell": "source was active when target was trusted",
    "nearer_sources_trusting_spell": "target was rated when source was trusting",
}
_OF_AN_END = {
    "in_degree": "number of raters",
    "out_degree": "number of accounts rated",
    "degree": "number of contacts",
    "returned_share": "share of ratings returned",
    "out_share": "ratings given against received",
    "relative_embeddedness": "shared contacts against its usual",
    "ratees_reputation": "reputation of those it rates",
    "ratees_generosity": "generosity of those it rates",
    "raters_reputation": "reputation of its raters",
    "raters_generosity": "generosity of its raters",
    "era": "time of main activity",
}


def phrase(feature: str) -> str:
    """
    >>> phrase("paths_pos_neg"), phrase("target_distrust_received")
    ('source trusts someone who distrusts target', 'target: distrust received')
    """
    end, _, rest = feature.partition("_")
    if feature in _PHRASES or end not in ("source", "target"):
        return _PHRASES.get(feature, feature.replace("_", " "))
    return f"{end}: {_OF_AN_END.get(rest, rest.replace('_', ' '))}"
