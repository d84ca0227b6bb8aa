"""Every model, with a small way to fit it and a fixed question to ask it.

`python -m tests.zoo FOLDER` saves each one there with its answers. A release that writes a new
format adds a folder under tests/formats; the old ones are never written again.
"""

import json
import sys
from pathlib import Path

import numpy as np

import fastrust as fr

PAIRS = [(1, 2), (5, 3), (8, 13), (21, 7), (7, 999)]
ROWS = np.sin(np.arange(24.0)).reshape(6, 4)
#: Of the data to fit.
SEED = 0


def network(seed=0):
    return fr.datasets.make_signed_network(40, 240, random_state=SEED + seed)


def matrix():
    rows = np.random.default_rng(SEED).normal(size=(80, 4))
    return rows, (rows[:, 0] + rows[:, 1] ** 2 > 1.5).astype(int)


def on_matrix(method="decision_function"):
    return (lambda model: model.fit(*matrix())), (lambda model: getattr(model, method)(ROWS))


def of_pairs(fit):
    return fit, lambda model: model.decision_function(PAIRS)


def stream_answers(model):
    return np.append(model.score_then_learn(ROWS, [0, 1] * 3), model.decision_function(ROWS))


def rating_answers(model):
    before = [*model.predict(PAIRS), *model.recommend([1, 2], k=3)["score"]]
    return np.append(before, model.update([(1, 999, 5), (999, 2, 1)]).predict(PAIRS))


def forecasts(model):
    before = model.decision_function(PAIRS)
    return np.append(before, model.update([(1, 2, -1, 2e9)]).decision_function(PAIRS))


def next_links(model):
    lists = model.recommend([1, 2, 999], k=3, new_only=True)["score"]
    return np.concatenate([lists, model.decision_function(PAIRS, joint=True), forecasts(model)])


GRAPH = of_pairs(lambda model: model.fit(network()))
TRANSFER = of_pairs(lambda model: model.fit(network(), [network(1)]))
STREAM = (lambda model: model.fit(*matrix(), sources=[matrix()])), stream_answers
RATINGS = (
    (lambda model: model.fit(fr.datasets.make_ratings(30, 25, 200, random_state=SEED))),
    rating_answers,
)
FEW = {"n_factors": 3}


def fit_on_clicks(model):
    clicks, items = fr.datasets.make_clicks(30, 25, 200, random_state=SEED)
    return model.fit(clicks, items, friends=PAIRS)


def lists(model):
    before = [*model.recommend([1, 2, 999], k=3)["score"], *model.similar_items(k=1)["score"]]
    model.update([(1, 999), (998, 2)], {"item": [999], "category": ["c0"]})
    return [*before, *model.recommend([1, 998], k=3)["score"], *model.explain(PAIRS)["score"]]


#: By class: its settings, how to fit it and how to question it.
ZOO = {
    "ELMClassifier": ({"n_hidden": 8}, *on_matrix()),
    "ELMRegressor": ({"n_hidden": 8}, *on_matrix("predict")),
    "BPClassifier": ({"n_hidden": 4, "max_iter": 30}, *on_matrix()),
    "TriTrainingClassifier": ({"estimator": fr.ELMClassifier(8)}, *on_matrix("predict_proba")),
    "ModelSynthesisClassifier": (
        {"estimators": [fr.ELMClassifier(4), fr.ELMClassifier(8)]},
        *on_matrix("predict_proba"),
    ),
    "SegmentEncoder": (
        {"n_segments": 2},
        lambda m: m.fit(np.tile(ROWS > 0, 1 + SEED)),
        lambda m: m.transform(np.tile(ROWS > 0, m.n_features_in_ // 4)),
    ),
    "KernelSMOTESVC": ({}, *on_matrix()),
    "TrustPredictor": ({}, *TRANSFER),
    "TrustForecaster": ({}, GRAPH[0], forecasts),
    "ELMTriTraining": ({"n_hidden": 8, "n_samples": 200}, *TRANSFER),
    "BPTriTraining": ({"n_hidden": 4, "max_iter": 30}, *TRANSFER),
    "TranFG": ({"n_iter": 5}, *TRANSFER),
    "TrustClassifier": ({"estimator": fr.ELMClassifier(8)}, *TRANSFER),
    "LinkPredictor": ({}, *GRAPH),
    "LinkForecaster": ({}, GRAPH[0], next_links),
    "SegmentedBP": (
        {"n_starts": 1, "max_iter": 20},
        *of_pairs(lambda model: model.fit(network(), known=range(17, 40), targets=[2, 3])),
    ),
    "OnlineTransferClassifier": ({}, *STREAM),
    "OTLMS": ({}, *STREAM),
    "HomOTLMS": ({}, *STREAM),
    "KernelPA": ({}, *STREAM),
    "RatingPredictor": (FEW | {"n_iter": 10}, *RATINGS),
    **dict.fromkeys(("ALS", "TLNNLF", "MLF", "CMF", "NLF"), (FEW, *RATINGS)),
    "Recommender": ({}, fit_on_clicks, lists),
}


def fitted(name):
    settings, fit, _ = ZOO[name]
    model = getattr(fr, name)(**settings)
    return fit(model.set_params(random_state=0) if "random_state" in model.get_params() else model)


def answers(name, model):
    """Questioning a model may also teach it."""
    return np.ravel(ZOO[name][2](model)).tolist()


if __name__ == "__main__":
    folder, expected = Path(sys.argv[1]), {}
    for name in ZOO:
        model = fitted(name)
        model.save(folder / f"{name}.model")
        expected[name] = answers(name, model)
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
