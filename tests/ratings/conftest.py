import pytest

import fastrust as fr
from fastrust.datasets.ratings import make_ratings
from fastrust.evaluation.rating_splits import split_ratings

QUICK = {
    "RatingPredictor": {"n_factors": 6, "n_iter": 20},
    "ALS": {"n_factors": 6, "n_iter": 5},
    "CMF": {"n_factors": 6, "n_iter": 5},
    "TLNNLF": {"n_factors": 6},
    "MLF": {"n_factors": 6},
    "NLF": {"n_factors": 6, "n_iter": 60},
}


@pytest.fixture(params=QUICK)
def model(request):
    """Each model, unfitted, with quick settings."""
    return getattr(fr, request.param)(random_state=0, **QUICK[request.param])


@pytest.fixture
def als():
    return fr.ALS(random_state=0, **QUICK["ALS"])


@pytest.fixture
def predictor():
    return fr.RatingPredictor(n_factors=8, n_iter=40, random_state=0)


@pytest.fixture(scope="session")
def ratings():
    return make_ratings(300, 150, 12_000, random_state=0)


@pytest.fixture(scope="session")
def split(ratings):
    return split_ratings(ratings, 0.2)


@pytest.fixture
def rmse():
    return lambda model, rows: ((model.predict(rows) - rows["rating"]) ** 2).mean() ** 0.5
