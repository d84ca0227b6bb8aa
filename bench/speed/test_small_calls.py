"""One answer from a fitted model, in units of logistic regression's `predict` of one row."""

import itertools
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fastrust as fr
from fastrust.io.streams import read_domains

N_CALLS, LIMIT = 201, 10
NETWORKS = {"Epinions": "soc-sign-epinions.txt.gz", "OTC": "soc-sign-bitcoinotc.csv.gz"}


def typical_seconds(call, questions):
    """The median over different questions, each asked for the first time."""
    seconds = []
    for question in questions:
        start = time.perf_counter()
        assert call(question) is not None
        seconds.append(time.perf_counter() - start)
    return np.median(seconds)


@pytest.fixture
def report(note):
    X, y, _ = fr.datasets.make_stream(random_state=0)
    unit = partial(typical_seconds, LogisticRegression().fit(X, y).predict, X[:N_CALLS, None])

    def run(work, call, questions):
        figures, remaining = [], iter(questions)
        for backend in ("cpp", "numba"):
            with fr.config_context(backend=backend):
                seconds = typical_seconds(call, itertools.islice(remaining, N_CALLS))
            ratio = seconds / unit()
            figures.append(f"{1000 * seconds:.2f} ms, {ratio:.1f}x{' MISS' * int(ratio > LIMIT)}")
        note(f"| {work} | {' | '.join(figures)} |")

    return run


def some_pairs(table):
    return [
        [tuple(pair)]
        for pair in table.iloc[:, :2].sample(2 * N_CALLS, random_state=0).to_numpy().tolist()
    ]


@pytest.mark.parametrize("name", NETWORKS)
def test_graphs(report, real_data, name):
    """Pairs are hidden edges, and nodes are drawn evenly from those that have an edge out."""
    graph, hidden = fr.evaluation.split_edges(fr.read_graph(real_data(NETWORKS[name])))
    source = [fr.read_graph(real_data("soc-sign-bitcoinalpha.csv.gz"))]
    pairs, links = some_pairs(hidden), fr.LinkPredictor().fit(graph)
    nodes = graph.to_frame()["source"].drop_duplicates().sample(2 * N_CALLS, random_state=0)
    for model in (
        fr.TrustPredictor().fit(graph),
        fr.ELMTriTraining().fit(graph, source),
        fr.TranFG().fit(graph, source),
        links,
        fr.SegmentedBP(n_starts=1, max_iter=20).fit(graph),
    ):
        report(f"{type(model).__name__}, one pair, {name}", model.predict, pairs)
    report(f"LinkPredictor, one top 10, {name}", links.recommend, nodes)
    report(f"similarity, one pair, {name}", partial(fr.graph.similarity, graph), pairs)
    report(f"top_k, one node, {name}", lambda node: fr.graph.top_k(graph, nodes=[node]), nodes)


def test_segmented_bp_for_a_target(report, real_data):
    model = fr.SegmentedBP(n_starts=1, max_iter=20).fit(fr.read_graph(real_data("polblogs.gml.gz")))
    nodes = model.graph_.nodes
    pairs = [[(node, nodes[model.targets_[0]])] for node in nodes]
    report("SegmentedBP, one pair that has a net, political blogs", model.predict, pairs)


def test_forecasts(report, real_data):
    events = fr.read_edges(real_data("wiki-elec.csv.gz"))
    report(
        "TrustForecaster, one pair, wiki-elec",
        fr.TrustForecaster().fit(events).predict,
        some_pairs(events),
    )


def test_next_links(report, real_data):
    events = fr.read_edges(real_data("wikipedia-edits.csv.gz"))
    model, later = fr.LinkForecaster().fit(events[:-1000]), events[-1000:]
    report("LinkForecaster, one pair, Wikipedia", model.predict, some_pairs(events))
    report("LinkForecaster, one top 10", model.recommend, events["source"].unique())
    rows = ([(row.source, row.target, 1, row.time)] for row in later.itertuples())
    report(
        "LinkForecaster, one update and top 10", lambda x: model.update(x).recommend(x[0][0]), rows
    )


@pytest.mark.parametrize("name", ["RatingPredictor", "ALS"])
def test_ratings(report, real_data, name):
    ratings = fr.read_ratings(real_data("ml-1m-ratings.csv.gz"))
    model = getattr(fr, name)().fit(ratings)
    report(f"{name}, one pair, MovieLens 1M", model.predict, some_pairs(ratings))
    report(f"{name}, one top 10", model.recommend, ratings["user"].unique())
    newcomers = ([(-user, item, 4) for item in range(1, 11)] for user in itertools.count(1))
    report(f"{name}, update with a new user's 10 ratings", model.update, newcomers)


@pytest.mark.parametrize("name", ["OnlineTransferClassifier", "OTLMS", "KernelSMOTESVC"])
def test_rows(report, real_data, name):
    files = (f"20news-{topics}.svmlight.gz" for topics in ("os_vs_crypt", "mac_vs_med"))
    target, source = read_domains(list(map(real_data, files)))
    extra = {} if name == "KernelSMOTESVC" else {"sources": [source[:2]]}
    model = getattr(fr, name)().fit(target.X, target.y, **extra)
    rows = [target.X[[at]] for at in range(2 * N_CALLS)]
    report(f"{name}, one row of 20 Newsgroups", model.predict, rows)


def test_help(note):
    def seconds(*arguments):
        run = partial(subprocess.run, check=True, capture_output=True)
        return typical_seconds(run, [[sys.executable, *arguments]] * 11)

    ours, numpy = seconds("-m", "fastrust", "--help"), seconds("-c", "import numpy")
    note(f"fastrust --help: {1000 * ours:.0f} ms, {ours / numpy:.1f}x importing NumPy (limit 3)")
