"""The report's charts, as SVG whose text takes the page's font."""

import io
import re

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from facegraph.report.findings import Findings, Judged

INK, MUTED, GRID, BLUE, ORANGE, GREY = "#1c2430", "#5b6675", "#e4e8ee", "#2563c9", "#c8571b", "#aab3c0"

_MOST_LISTS = 100_000
_EDGES_A_FACE = 10


def similarities_chart(findings: Findings) -> str:
    rows = slice(None, None, findings.graph.n // _MOST_LISTS + 1)
    graph, labels = findings.graph.nearest(_EDGES_A_FACE), findings.labels
    similarities = np.asarray(graph.similarities[rows], float)
    inside = (labels[graph.neighbours[rows]] == labels[rows, None]) & (labels[rows, None] >= 0)
    line = findings.calibration.match if findings.threshold is None else findings.threshold
    low, high = min(float(np.quantile(similarities, 0.001)), line), max(similarities.max(), line)
    bins = np.linspace(low - 0.002, high + 0.002, 61)
    axes = _axes("Cosine similarity", "Edges")
    for name, chosen, colour in (("Across identities", ~inside, ORANGE), ("Within one", inside, BLUE)):
        counts = np.histogram(similarities[chosen], bins)[0]
        axes.stairs(counts, bins, fill=True, color=colour, alpha=0.55, label=name)
    name = "Even odds" if findings.threshold is None else "Threshold"
    axes.axvline(line, color=INK, linewidth=1.2, linestyle="--", label=f"{name}, {line:.3f}")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    _legend(axes)
    return _svg(axes, "similarities")


def precision_chart(judged: Judged, kind: str) -> str:
    """`kind` is pairwise or bcubed."""
    recall, precision = (
        [point[f"{kind}_{part}"] for point in judged.curve.values()] for part in ("recall", "precision")
    )
    own = judged.scores[f"{kind}_recall"], judged.scores[f"{kind}_precision"]
    axes = _axes("Recall", "Precision")
    axes.plot(recall, precision, "o-", color=GREY, markersize=4, label=f"{judged.curve_method}, by threshold")
    axes.plot(*own, "o", color=BLUE, markersize=9, markeredgecolor="white", label="This clustering")
    # The corner where this clustering lies, with enough of the curve around it to compare.
    least = max(min(own) - 0.3, 0)
    axes.set(xlim=(least, 1.02), ylim=(least, 1.02))
    last = (9.0, 9.0)
    for threshold, *point in zip(judged.curve, recall, precision, strict=True):
        room = min(np.hypot(*np.subtract(point, other)) for other in (last, own)) / (1 - least)
        if min(point) > least + 0.1 * (1 - least) and room > 0.13:
            label, at = f"{threshold:.3f}", (point[0], point[1])
            axes.annotate(label, at, (-4, -4), textcoords="offset points", color=MUTED, size=8.5, ha="right", va="top")
            last = at
    _legend(axes)
    return _svg(axes, kind)


def _axes(x_label: str, y_label: str) -> Axes:
    figure = Figure((5.0, 3.3))
    axes = figure.add_axes((0.145, 0.145, 0.835, 0.745))
    axes.set_xlabel(x_label, color=MUTED)
    axes.set_ylabel(y_label, color=MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    axes.tick_params(length=0, pad=5, labelcolor=MUTED, labelsize=9)
    axes.grid(axis="y", color=GRID)
    axes.set_axisbelow(True)
    return axes


def _legend(axes: Axes) -> None:
    style = {"frameon": False, "fontsize": 9, "labelcolor": INK, "columnspacing": 1, "handlelength": 1.3}
    axes.legend(loc="lower right", bbox_to_anchor=(1.02, 1.01), ncols=3, **style)


def _svg(axes: Axes, name: str) -> str:
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        axes.figure.figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    # Every chart numbers its groups alike, and a page's ids must differ.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
