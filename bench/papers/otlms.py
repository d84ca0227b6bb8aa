"""Zhou and Wang's experiments: `python -m bench.papers.otlms [--repeats N] [--plot FILE]`.

Each domain in turn is the target, and the others are its sources. Office-Caltech stands in for the
paper's three image sets. Every row is predicted before it is learnt.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

import fastrust as fr
from bench.accuracy.streams import NEWS, OFFICE, news_task, office_task, predictions
from fastrust.evaluation.plots import new_figure
from fastrust.evaluation.stream import g_mean

BANDWIDTHS = np.logspace(-2, 2, 9)
CLASS_PAIRS = [(rare, rare + 1) for rare in range(1, 10, 2)]


def search_gamma(sources):
    """The bandwidth at which an SVM from one source, and PA, best predict the next source."""

    def merit(gamma):
        svm = fr.KernelSMOTESVC(5, gamma=gamma, random_state=0)
        return sum(
            g_mean(y, svm.fit(*train).predict(X))
            + g_mean(y, fr.KernelPA(gamma=gamma).predict_then_learn(X, y))
            for train, (X, y) in zip(sources, sources[1:] + sources[:1], strict=True)
        )

    return max(1 / (2 * BANDWIDTHS**2), key=merit)


def contenders(X, y, sources, gamma, seed):
    shared = {"gamma": gamma, "random_state": seed}
    voting = {"horizon": len(y), **shared}
    yield "PA", predictions(fr.KernelPA(**shared), X, y, [])
    models = {
        "PAIO": fr.KernelPA(**shared),
        "HomOTLMS": fr.HomOTLMS(**voting),
        **{f"OTLMS_{x.upper()}": fr.OTLMS(x, **voting) for x in ("io", "fo", "sto")},
        "OnlineTransferClassifier": fr.OnlineTransferClassifier(),
    }
    for name, model in models.items():
        yield name, predictions(model, X, y, sources)
    yield "always the majority", np.full(len(y), -1)


def run(make_task, tasks, repeats):
    """A row for each task, seed and model. A task's first item is its target."""
    runs = []
    for task in tasks:
        gamma = search_gamma(make_task(*task, 0)[2])
        for seed in range(repeats):
            X, y, sources = make_task(*task, seed)
            for name, said in contenders(X, y, sources, gamma, seed):
                errors = np.cumsum(said != y) / np.arange(1, len(y) + 1)
                runs.append((task[0], name, 100 * (1 - errors[-1]), 100 * g_mean(y, said), errors))
    return pd.DataFrame(runs, columns=["target", "model", "accuracy", "G-mean", "errors"])


def report(title, runs):
    for metric in ("accuracy", "G-mean"):
        table = runs.pivot_table(
            metric, "model", "target", lambda x: f"{x.mean():.1f} ± {x.std():.1f}", sort=False
        )
        table["mean"] = runs.groupby("model")[metric].mean().round(1)
        print(f"\n{title}: {metric}, % (mean ± standard deviation)\n\n{table}", flush=True)


def plot_errors(runs, figure):
    for axes, (target, own) in zip(figure.subplots(1, 4), runs.groupby("target"), strict=True):
        for name, errors in own.groupby("model", sort=False)["errors"]:
            axes.plot(np.mean(errors.tolist(), axis=0), label=name)
        axes.set(title=target, xlabel="rows so far", ylabel="error rate", ylim=(0, 0.4))
    axes.legend(fontsize="small")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--plot", help="draw the error rates along the 20 Newsgroups streams")
    options = parser.parse_args()
    figure = options.plot and new_figure(options.plot)
    pd.set_option("display.width", 200, "display.max_columns", None)
    news = run(news_task, [(target,) for target in NEWS], options.repeats)
    report("20 Newsgroups", news)
    if figure:
        plot_errors(news, figure)
        figure.savefig(options.plot)
    tasks = [(target, *pair) for target, pair in product(OFFICE, CLASS_PAIRS)]
    report("Office-Caltech", run(office_task, tasks, options.repeats))


if __name__ == "__main__":
    main()
