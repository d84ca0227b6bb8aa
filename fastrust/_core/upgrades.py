"""Bringing the JSON tree of an older model file up to today's format, before it is decoded.

An upgrade states what changed as tables. Its values are written as the file writes them, and are
never edited once released: they are what the older code had built in.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

#: An object's attributes, still encoded.
State = dict[str, Any]


class Upgrade(NamedTuple):
    """From one format to the next. The tables go by a class's name in the older format."""

    #: New attributes, with the values under which the object behaves as it did.
    added: Mapping[str, State]
    #: Old names of attributes, and their new ones.
    renamed: Mapping[str, Mapping[str, str]]
    #: For what the two tables cannot say.
    rewritten: Mapping[str, Callable[[State], State]]

    def applied(self, node: Any) -> Any:
        if isinstance(node, list):
            return node if are_plain(node) else [self.applied(item) for item in node]
        if not isinstance(node, dict):
            return node
        [(tag, body)] = node.items()
        if tag != "object":
            return {tag: self.applied(body)}
        name, old = body
        new_names = self.renamed.get(name, {})
        state = {new_names.get(key, key): self.applied(part) for key, part in old.items()}
        state = self.rewritten.get(name, dict)(state) | self.added.get(name, {})
        return {tag: [name, state]}


def are_plain(items: list[Any]) -> bool:
    """Whether a list stands for itself. Ids make long ones, which are not worth a walk."""
    return set(map(type, items)) <= {str, int}


def _object(name: str, **state: Any) -> State:
    return {"object": [name, state]}


def _dict(**items: Any) -> State:
    return {"dict": [list(item) for item in items.items()]}


def _name_the_samples(state: State) -> State:
    """Format 1 kept a source's features by position, in the order of the trees' names."""
    names = state["forest"]["object"][1]["names"]
    samples = [
        _object("SourceSample", names=names, x=x, trusts=trusts)
        for x, trusts in (sample["tuple"] for sample in state["samples"])
    ]
    return state | {"samples": samples}


def _without_buffers(state: State) -> State:
    """Format 1 kept a log's columns in a dict, beside their length, and its newcomers twice."""
    dropped = ("buffers", "n_edges", "newcomer_ids")
    kept = {name: part for name, part in state.items() if name not in dropped}
    newcomers = [key for key, _ in state["newcomers"]["dict"]]
    return kept | dict(state["buffers"]["dict"]) | {"newcomers": {"objects": newcomers}}


_RATING_MODELS = ("RatingPredictor", "ALS", "TLNNLF", "MLF", "CMF", "NLF")
_PLAIN_NETWORK = {
    "node_attributes": _dict(),
    "edge_attributes": _dict(),
    "link_label": None,
    "is_direction_assumed": True,
}
_FROM_1 = Upgrade(
    added={
        "Graph": _PLAIN_NETWORK,
        "Events": _PLAIN_NETWORK,
        **{name: {"adapts_gamma_": False} for name in ("KernelPA", "HomOTLMS", "OTLMS")},
        **{name: {"sample_": None} for name in ("ELMClassifier", "ELMRegressor")},
        **{name: {"latest_times_": None} for name in _RATING_MODELS},
        "LinkPredictor": {"cuts_": None, "profiles_": None, "linear_": None, "alike_rate_": 0.0},
        "HiddenLayer": {"spread": None},
        "Forest": {"gap_splits": [], "category_splits": _dict()},
        "SignedTrees": {
            "unseen": None,
            "attributes": None,
            "constants": _object(
                "EvidenceConstants",
                sweeps=4,
                ridge=0.5,
                shrinkage=3.0,
                reach=256,
                prior_trust=0.8,
                max_strays=0,
            ),
        },
        "TrustForecaster": {
            "attributes_": None,
            # The file does not say how old its trees are, so the first update grows them again.
            "n_fitted_": 0,
            "n_learnt_": 0,
            "term_effects_": _object("TermEffects", tallies=_dict(), n_pairs=0, n_positive=0),
            "constants_": _object(
                "HistoryConstants",
                half_lives=[1 / 2048, 1 / 256, 1 / 16],
                prior_trust=0.8,
                max_strays=0,
            ),
        },
    },
    renamed={"Transfer": {"features": "scale"}},
    rewritten={"Transfer": _name_the_samples, "Events": _without_buffers},
)

#: The first leads from format 1 to format 2.
UPGRADES = [_FROM_1]
FORMAT = len(UPGRADES) + 1


def upgraded(model: Any, written_in: int) -> Any:
    """The tree of a model of format `written_in`, as today's format would have it."""
    if written_in < 1:
        raise ValueError(f"there is no format {written_in}")
    for upgrade in UPGRADES[written_in - 1 :]:
        model = upgrade.applied(model)
    return model
