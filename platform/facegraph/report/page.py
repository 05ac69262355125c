"""Fills in the page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from facegraph.report import charts
from facegraph.report.face_map import face_map
from facegraph.report.findings import Findings, best_and_worst, size_ranges, splits_and_merges


def render(findings: Findings) -> str:
    environment = Environment(
        loader=PackageLoader("facegraph.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "share": "{:.3f}".format}
    judged, sizes = findings.judged, findings.sizes
    drawn = {"similarities": charts.similarities_chart(findings)}
    if judged:
        drawn |= {kind: charts.precision_chart(judged, kind) for kind in ("pairwise", "bcubed")}
    best, worst = best_and_worst(findings)
    splits, merges = splits_and_merges(findings, judged.truth) if judged else ([], [])
    counts = {
        "Faces": findings.graph.n,
        "Identities": len(sizes),
        "With several faces": (sizes > 1).sum(),
        "Largest identity": sizes.max(),
    }
    if sizes.sum() < findings.graph.n:
        counts["Faces in none"] = findings.graph.n - sizes.sum()
    return environment.get_template("report.html").render(
        findings=findings,
        judged=judged,
        counts=counts,
        charts=drawn,
        ranges=size_ranges(sizes),
        map=face_map(findings),
        best=best,
        worst=worst,
        splits=splits,
        merges=merges,
    )
