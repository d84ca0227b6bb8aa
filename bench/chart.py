"""Draws the speed table of docs/benchmarks.md, so that the chart and the table cannot disagree."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"


def seconds(cell):
    number, unit = cell.split()
    return float(number) / {"ms": 1000, "s": 1}[unit]


section = (DOCS / "benchmarks.md").read_text().split("## Speed")[1]
table = next(part for part in section.split("\n\n") if part.startswith("|")).splitlines()[2:]
rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table]
rows = [row for row in rows if row[0]]

figure = Figure(figsize=(10, 0.3 * len(rows) + 1), layout="constrained")
axes, places = figure.subplots(), np.arange(len(rows))
for column, name, shift in ((1, "C++", -0.19), (2, "numba", 0.19)):
    ratios = np.array([seconds(row[4]) / seconds(row[column]) for row in rows])
    axes.barh(places + shift, ratios - 1, 0.38, left=1, label=name)
axes.set_yticks(places, [row[0].replace("`", "") for row in rows])
axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel="times as fast as the fastest peer")
axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100], map(str, ticks))
axes.grid(axis="x", alpha=0.3)
axes.legend()
with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixed"}):
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})
