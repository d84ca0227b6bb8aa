"""Saved models of each shape of data, and the questions whose answers a release must keep.

`python -m tests.format_cases FOLDER` writes them there, under the code of the release that they
stand for. `tests.zoo` has one file of every class; these reach the features that it does not.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fastrust as fr

ENDS = ["source", "target"]


def edges(seed=0):
    """Graded ratings with times, so that every group of features is there."""
    table = fr.datasets.make_signed_network(70, 700, distrust_share=0.3, random_state=seed)
    return table.assign(weight=table["weight"] * (1 + table.index % 4))


def as_text(table):
    """The first two columns as text, among it ids that a careless reader would merge."""
    names = {0: "007", 1: "7", 2: "NA", 3: "Zoë", 4: "=1+1"}
    ids = table.columns[:2]
    return table.assign(**{x: [names.get(n, f"n{n}") for n in table[x]] for x in ids})


def with_hub(table):
    """Node 0 rates, and is rated by, more accounts than a feature consults."""
    others, rng = np.arange(1, 400), np.random.default_rng(0)
    star = pd.DataFrame({"source": [0] * 399 + [*others], "target": [*others] + [0] * 399})
    times = rng.choice(table["time"], len(star))
    return pd.concat([table, star.assign(weight=rng.choice([-1, 2, 3], len(star)), time=times)])


def stars():
    return fr.datasets.make_ratings(30, 25, 300, random_state=0)[["user", "item", "rating"]]


SHAPES = {
    "undirected": (edges, {"directed": False}),
    "two-sided": (edges, {"bipartite": True}),
    "text-id": (lambda: as_text(edges()), {}),
    "hub": (lambda: with_hub(edges()), {}),
}


def on_graph(name, shape, sources=False, **settings):
    def fit():
        make, options = SHAPES[shape]
        network = (fr.Events if name == "TrustForecaster" else fr.Graph)(make(), **options)
        model = getattr(fr, name)(random_state=0, **settings)
        return model.fit(network, [edges(1)]) if sources else model.fit(network)

    return fit


def without_signs():
    return fr.TrustPredictor(random_state=0).fit(edges()[ENDS], [edges(1)])


def updated_forecaster(table, **options):
    """Newcomers on both sides, and rows older than the latest."""
    late = table["source"].isin(table["source"][-3:]) | table["target"].isin(table["target"][-3:])
    model = fr.TrustForecaster(random_state=0, **options).fit(table[~late])
    return model.update(table[late][::2]).update(table[late][1::2])


def updated_ratings(name, table, **settings):
    late = table["user"].isin(table["user"][:2]) | table["item"].isin(table["item"][:2])
    model = getattr(fr, name)(n_factors=3, random_state=0, **settings).fit(table[~late])
    likes = table[late][:9].assign(rating=[0, 1, 1] * 3)
    return model.update(table[late][9:]).update(likes=likes)


def updated_stream():
    X, y, sources = fr.datasets.make_stream(160, 4, n_source_rows=40, random_state=0)
    model = fr.OnlineTransferClassifier().fit(X[:100], y[:100], sources=sources)
    return model.partial_fit(X[100:], y[100:])


SMALL_ELM = {"n_hidden": 8, "n_samples": 300}
#: By file name: how to make the model.
CASES = {
    **{
        f"{name}-{shape}": on_graph(name, shape)
        for name in ("TrustPredictor", "TrustForecaster", "LinkPredictor")
        for shape in SHAPES
    },
    "TrustPredictor-no-signs": without_signs,
    "ELMTriTraining-undirected": on_graph("ELMTriTraining", "undirected", True, **SMALL_ELM),
    "TranFG-two-sided": on_graph("TranFG", "two-sided", True, n_iter=5),
    "TrustForecaster-updated": lambda: updated_forecaster(edges()),
    "TrustForecaster-two-sided-text-id-updated": lambda: updated_forecaster(
        as_text(edges()), bipartite=True
    ),
    "ALS-updated": lambda: updated_ratings("ALS", stars()),
    "RatingPredictor-text-id-updated": lambda: updated_ratings(
        "RatingPredictor", as_text(stars()), n_iter=10
    ),
    "OnlineTransferClassifier-updated": updated_stream,
}


def questions(case, model):
    """By name, calls that teach the model nothing."""
    if model.job == "stream":
        yield "classes", lambda: model.predict(3 * np.sin(np.arange(200.0)).reshape(50, 4))
        return
    rng = np.random.default_rng(0)
    known = stars() if model.job == "ratings" else edges()
    pairs = np.r_[known.to_numpy(int)[::12, :2], rng.integers(70, size=(50, 2))]
    pairs = pd.DataFrame(np.r_[pairs, [(0, 5), (5, 0), (0, 300), (7, 999), (999, 7)]])
    pairs = as_text(pairs.set_axis(ENDS, axis=1)) if "text-id" in case else pairs
    pairs = list(pairs.itertuples(index=False, name=None))
    yield "known", lambda: model.is_known(pairs)
    if model.job == "ratings":
        yield "ratings", lambda: model.predict(pairs)
    else:
        yield "scores", lambda: model.decision_function(pairs)
    if hasattr(model, "recommend"):
        yield "lists", lambda: model.recommend([pair[0] for pair in pairs[:4]], k=3)["score"]
    if hasattr(model, "explain"):
        yield "reasons", lambda: model.explain(pairs[:20]).summary(2)[["effect_1", "effect_2"]]


def answers(case, model):
    return {
        name: np.ravel(ask()).astype(float).round(6).tolist()
        for name, ask in questions(case, model)
    }


if __name__ == "__main__":
    folder, lines = Path(sys.argv[1]), []
    for case, make in CASES.items():
        make().save(path := folder / f"{case}.model")
        lines.append(f"{json.dumps(case)}: {json.dumps(answers(case, fr.load(path)))}")
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
