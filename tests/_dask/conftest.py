from contextlib import contextmanager

import pytest


@pytest.fixture
def dd():
    return pytest.importorskip("dask.dataframe")


@pytest.fixture
def cluster():
    """`with cluster() as client` has two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

    @contextmanager
    def connect():
        with (
            distributed.LocalCluster(n_workers=2, **settings) as local,
            local.get_client() as client,
        ):
            yield client

    return connect
