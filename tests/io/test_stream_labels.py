import pytest

import fastrust as fr
from fastrust.io.streams import read_domains

pytestmark = pytest.mark.one_backend


def write(path, labels):
    path.write_text("x,label\n" + "".join(f"{at},{name}\n" for at, name in enumerate(labels)))
    return path


def test_a_label_typed_two_ways_is_one_class(tmp_path):
    target = write(tmp_path / "target.csv", ["OK", "ok", "ok.", "ok", "fraud", "a", "A"])
    source = write(tmp_path / "source.csv", ["Fraud", "OK", "Other"])
    first, second = (domain.y.tolist() for domain in read_domains([target, source]))
    assert first == ["ok"] * 4 + ["fraud", "a", "A"]
    assert second == ["fraud", "ok", "Other"]


def test_an_update_spells_labels_as_the_model_does(tmp_path, cli):
    cli("stream", "fit", write(tmp_path / "a.csv", ["ok", "fraud"] * 3), "-o", tmp_path / "m")
    cli("update", tmp_path / "m", write(tmp_path / "b.csv", ["Fraud"]), "-o", tmp_path / "n")
    model = fr.load(tmp_path / "n")
    assert (model.classes_.tolist(), model.class_counts_.tolist()) == (["fraud", "ok"], [4, 3])
