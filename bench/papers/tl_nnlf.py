"""The experiments of Wu and Song's TL-NNLF paper, on MovieLens.

A random tenth of the ratings is hidden. A share of the others keeps its stars, and the rest become
likes and dislikes.
"""

import argparse

import pandas as pd

import fastrust as fr

STAR_SHARES = (None, 0.5, 0.2, 0.1, 0.05)
SWEEPS = {
    "regularization": (0.001, 0.01, 0.03, 0.1, 0.3),
    "n_layers": (1, 2, 5, 11),
    "n_factors": (10, 20, 40, 80, 160),
}
COLUMNS = ["rmse", "mae", "fit_seconds"]


def scarcity(ratings, seeds):
    """Error and training time as stars get scarcer."""
    models = [fr.NLF(), fr.CMF(), fr.MLF(), fr.TLNNLF()]
    tables = {
        share or 1.0: fr.evaluation.compare(models, ratings, seeds, star_share=share)
        for share in STAR_SHARES
    }
    return pd.concat(tables, names=["share of stars"]).drop("popularity", level="model")[COLUMNS]


def sensitivity(ratings, seeds):
    """TL-NNLF with a tenth of the stars, varying one setting at a time."""
    models = {
        f"{name}={value}": fr.TLNNLF(**{name: value})
        for name, values in SWEEPS.items()
        for value in values
    }
    return fr.evaluation.compare(models, ratings, seeds, star_share=0.1).drop("popularity")[COLUMNS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", choices=["ml-1m", "ml-100k-train"], default="ml-1m")
    parser.add_argument("--seeds", type=int, default=3, help="how many to average over")
    options = parser.parse_args()
    ratings = fr.read_ratings(fr.datasets.fetch(options.data))
    for experiment in (scarcity, sensitivity):
        table = experiment(ratings, range(options.seeds))
        print(f"\n{experiment.__doc__}\n\n{table.to_string(float_format='{:.4f}'.format)}")


if __name__ == "__main__":
    main()
