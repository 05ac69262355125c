"""Plots of the measured figures. Each file holds a digest of what it shows, so staleness is told without drawing."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from . import ROOT
from .results import number, rows

_COLOURS = ("#9aa5b1", "#1f6fb2", "#e08a1e", "#3a9b6b")


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    axis: str
    labels: list[str]
    series: dict[str, list[float]]
    shown_as: str

    @property
    def path(self) -> Path:
        return ROOT / "docs" / "plots" / f"{self.name}.svg"

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def plots() -> list[Plot]:
    held_out, peers = rows("auto", "Set left out"), rows("scale", "File in, labels out")
    growth = rows("parts", "On the processor")

    def columns(table: list[dict[str, str]], *wanted: str) -> dict[str, list[float]]:
        return {column: [number(row[column]) for row in table] for column in wanted}

    return [
        Plot(
            "accuracy",
            "auto with each set or model left out of training, against tuning with the labels",
            "Mean of pairwise F and BCubed F",
            [row["File"] for row in held_out],
            columns(held_out, "Best tuned method", "Set left out", "Model left out"),
            "{:.3f}",
        ),
        Plot(
            "speed",
            "From a file to labels on two cores, mostly synthetic faces",
            "Seconds",
            [f"{row['File in, labels out']}\n{row['Faces']}" for row in peers],
            columns(peers, "Time"),
            "{:,.1f}",
        ),
        Plot(
            "scale",
            "facegraph cluster on two cores, mostly synthetic faces of 128 values",
            "Seconds",
            [f"{row['Faces']} faces\n" + row["The process's own memory"] for row in growth],
            columns(growth, "On the processor", "Time"),
            "{:,.0f}",
        ),
    ]


def stale() -> list[Plot]:
    return [plot for plot in plots() if not plot.path.exists() or plot.digest not in plot.path.read_text("utf-8")]


def draw(plot: Plot) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    many = len(plot.series)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": plot.name, "font.size": 9}):
        figure = Figure((8, 1.3 + len(plot.labels) * max(0.42, 0.17 * many)), layout="constrained")
        axes = figure.subplots()
        for place, (name, values) in enumerate(plot.series.items()):
            middles = [row + (place - (many - 1) / 2) * 0.8 / many for row in range(len(values))]
            bars = axes.barh(middles, values, 0.8 / many, label=name, color=_COLOURS[place + (many == 1)])
            axes.bar_label(bars, fmt=plot.shown_as, padding=3, fontsize=8)
        axes.set_yticks(range(len(plot.labels)), plot.labels)
        axes.set(xlabel=plot.axis, xmargin=0.1, ylim=(len(plot.labels) - 0.5, -0.5))
        axes.spines[["top", "right"]].set_visible(False)
        figure.suptitle(plot.title)
        if many > 1:
            figure.legend(loc="outside lower center", ncols=many, frameon=False)
        figure.savefig(plot.path, metadata={"Date": None, "Creator": None, "Identifier": plot.digest})
