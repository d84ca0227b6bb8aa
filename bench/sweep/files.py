"""Reading and writing."""

import pickle
from functools import partial

import networkx as nx
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import fastrust as fr
from fastrust.io.output import write_table

from .. import inputs
from . import Case


def cases(scale, folder):
    size = 3001 * scale
    edges, stars = inputs.signed_edges(size), inputs.ratings(size)
    dated = edges.assign(time=pd.to_datetime(edges["time"], unit="s"))
    for kind, table, read, options in (
        ("integer ids", edges, fr.read_edges, {}),
        ("text ids", inputs.with_text_ids(edges), fr.read_edges, {}),
        ("dates", dated, fr.read_edges, {"parse_dates": ["time"]}),
        ("integer ids", stars, fr.read_ratings, {}),
        ("a table", inputs.stream(size // 10), fr.read_stream, {}),
    ):
        table.to_csv(path := folder / "table.csv", index=False)
        peer = partial(pd.read_csv, path, **options)
        yield Case(f"{read.__name__}, {kind}", partial(read, path), "floor: read_csv", peer)

    edges.to_parquet(path := folder / "edges.parquet")
    peer = partial(pd.read_parquet, path)
    yield Case("read_edges, Parquet", partial(fr.read_edges, path), "floor: read_parquet", peer)

    dump_svmlight_file(*inputs.sparse_rows(size // 10), str(path := folder / "rows.svmlight"))
    peer = partial(load_svmlight_file, path)
    yield Case("read_stream, svmlight", partial(fr.read_stream, path), "scikit-learn", peer)

    few = nx.from_pandas_edgelist(edges[: size // 20], edge_attr="weight", create_using=nx.DiGraph)
    nx.write_graphml(few, path := folder / "graph.graphml")
    peer = partial(nx.read_graphml, path)
    yield Case("read_graph, GraphML", partial(fr.read_graph, path), "floor: networkx", peer)

    scored = inputs.with_text_ids(edges).assign(score=edges["time"] / 7e9)
    for suffix, peer in {
        "csv": partial(scored.to_csv, index=False),
        "jsonl": partial(scored.to_json, orient="records", lines=True),
    }.items():
        path = folder / f"out.{suffix}"
        ours = partial(write_table, scored, path)
        yield Case(f"writing {suffix}, text ids", ours, "pandas", partial(peer, path))

    model = fr.TrustPredictor(random_state=0).fit(inputs.with_text_ids(edges))
    ours, pickled = folder / "model", folder / "pickle"

    def round_trip():
        model.save(ours)
        return fr.load(ours)

    def through_pickle():
        pickled.write_bytes(pickle.dumps(model))
        return pickle.loads(pickled.read_bytes())

    yield Case("save and load, text ids", round_trip, "floor: pickle", through_pickle)
