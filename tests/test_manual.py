"""Every example in the manual runs, on generated files of the names that it uses."""

import re
import runpy
import shlex
import shutil
import warnings
from importlib.util import find_spec
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import fastrust as fr
from docs.make_reference import reference

pytestmark = pytest.mark.one_backend

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: A fenced block, or the last column of a table of replacements.
EXAMPLE = re.compile(
    r"^```(\w*)\n(.*?)^```$|^\|[^\n]*\| `((?:fr|nx|als)\.[^\n]*)` \|$", re.M | re.S
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    edges, known = (fr.datasets.make_signed_network(100, 1500, random_state=x) for x in (0, 1))
    stars = fr.datasets.make_ratings(80, 60, 1500, random_state=0)
    X, y, sources = fr.datasets.make_stream(300, n_source_rows=100, random_state=0)
    target, a, b, more = (
        pd.DataFrame(rows).add_prefix("x").assign(label=labels)
        for rows, labels in [(X, y), *sources]
    )
    trades, accounts = fr.datasets.make_marketplace(100, 1500, random_state=0)
    clicks, items = fr.datasets.make_clicks(80, 60, 1500, random_state=0)
    messages, people = fr.datasets.make_contacts(60, 700, random_state=0)
    tables = {
        "messages": messages[:650],
        "new_messages": messages[650:],
        "people": people,
        "clicks": clicks[:1400],
        "new_clicks": clicks[1400:],
        "items": items,
        "trades": trades,
        "accounts": accounts,
        "edges": edges,
        "known": known,
        "new": edges[["source", "target"]],
        "pairs": edges[["source", "target"]][:9],
        "events": edges[:1400],
        "new_events": edges[1400:],
        "reviews": stars.rename(columns={"user": "buyer", "item": "seller"}),
        "ratings": stars[:1400],
        "new_ratings": stars[1400:],
        "likes": stars[1400:].assign(rating=stars["rating"] > 3),
        "user_items": stars[["user", "item"]][:9],
        "target": target,
        "a": a,
        "b": b,
        "more": more,
        "rows": more.drop(columns="label"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    for name in ("ratings", "pairs"):
        tables[name].to_parquet(folder / f"{name}.parquet")
    blogs = nx.from_pandas_edgelist(edges[:500], create_using=nx.DiGraph)
    nx.write_gml(nx.relabel_nodes(blogs, "blog{}".format), folder / "blogs.gml")
    (folder / "nodes.txt").write_text("blog1\nblog2\n")
    (folder / "blog_pairs.csv").write_text("source,target\nblog1,blog2\n")
    return folder


def run_command(line, cli):
    """Commands that install or benchmark take minutes, so only what they name is checked."""
    words = shlex.split(line, comments=True)
    program, *arguments = words[len([x for x in words if re.match(r"FASTRUST_\w+=", x)]) :]
    if program == "fastrust":
        status, _, errors = cli(*arguments)
        assert status == 0, f"{line}: {errors}"
    elif program == "make":
        assert (
            arguments[0] in re.search(r"\.PHONY:(.*)", (ROOT / "Makefile").read_text())[1].split()
        )
    elif program == "pip":
        for extra in re.findall(r"\w+", arguments[-1]):
            assert f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text()
    else:
        assert (program, arguments[0]) == ("python", "-m") and find_spec(arguments[1]), line


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, files, tmp_path, monkeypatch, cli):
    text, names = page.read_text(), {"__name__": "__main__"}
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists(), link
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with nx.config(backend_priority=[]), warnings.catch_warnings(action="ignore"):
        for language, block, cell in EXAMPLE.findall(text):
            assert cell or language in ("python", "sh", "pycon"), "name the block's language"
            if cell or language == "python":  # pycon blocks are docstrings, which doctest runs
                exec(cell or block, names)
            for line in block.splitlines() if language == "sh" else ():
                run_command(line, cli)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_scripts_run(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


def test_the_reference_is_current():
    assert (ROOT / "docs/api.md").read_text() == reference(), "run `make reference`"
