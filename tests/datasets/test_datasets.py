import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import fastrust as fr
from fastrust.datasets import DATASETS, fetch, make_signed_network

pytestmark = pytest.mark.one_backend


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """`publish(file, ...)` makes a file of tmp_path the data set "alpha", served on loopback."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.delenv("FASTRUST_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def register(file, member=None):
        entry = DATASETS["alpha"]._replace(
            url=f"http://127.0.0.1:{server.server_port}/{file.name}",
            sha256=hashlib.sha256(file.read_bytes()).hexdigest(),
            member=member,
        )
        monkeypatch.setitem(DATASETS, "alpha", entry)

    yield register
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_and_kept(tmp_path, publish):
    original, cache = tmp_path / "edges.csv", tmp_path / "cache"
    original.write_text("1,2,1\n")
    publish(original)
    original.write_text("1,2,-1\n")
    with pytest.raises(ValueError, match="SHA256"):
        fetch("alpha", cache)
    assert not list(cache.iterdir())
    original.unlink()
    with pytest.raises(OSError, match=r"could not download.*FASTRUST_DATA"):
        fetch("alpha", cache)
    original.write_text("1,2,1\n")
    fetch("alpha", cache)
    original.unlink()
    assert fetch("alpha", cache).read_text() == "1,2,1\n"


def test_a_member_is_taken_from_a_zip(tmp_path, publish):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("set/a", "first")
        archive.writestr("set/b", "second")
    for member, content in (("set/a", "first"), ("set/b", "second")):
        publish(tmp_path / "all.zip", member)
        fetch("alpha", tmp_path / "cache").write_text(content[:2])  # as a failed unzip leaves it
        assert fetch("alpha", tmp_path / "cache").read_text() == content


def test_a_local_copy_comes_first(tmp_path, publish, monkeypatch):
    local = tmp_path / DATASETS["alpha"].file
    local.touch()
    publish(local)
    monkeypatch.setenv("FASTRUST_DATA", str(tmp_path))
    assert fetch("alpha", tmp_path / "cache") == local


@pytest.mark.parametrize("name", ["alpha", "otc", "slashdot", "epinions"])
def test_pinned_checksums(real_data, name):
    content = real_data(DATASETS[name].file).read_bytes()
    assert hashlib.sha256(content).hexdigest() == DATASETS[name].sha256


def test_the_generated_network_is_seeded_and_realistic():
    edges = make_signed_network(2000, 20_000, random_state=1)
    assert edges.equals(make_signed_network(2000, 20_000, random_state=1))
    graph = fr.Graph(edges)
    assert (graph.n_edges, (graph.signs < 0).sum()) == (20_000, 3_000)
    assert edges.time.is_monotonic_increasing
    degrees = edges.target.value_counts()
    assert degrees.max() > 20 * degrees.median()
    assert fr.graph.clustering(graph).mean() > 0.1
    returned = fr.graph.edge_features(graph, groups="common").has_reverse == 1
    assert graph.signs[returned].mean() > graph.signs[~returned].mean() + 0.1
