"""The commands on the manual's pages run, in order, once their made-up ids are swapped for real ones."""

import re
import shlex
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from click.testing import CliRunner

from facegraph.cli import main
from facegraph.ingest.write import write_faces
from platform_data import load, membership, run
from shared_data import people

DOCS = Path(__file__).parents[2] / "docs"
# These need pictures, or a run that has not finished. So the right answer here is a refusal, in these words.
REFUSED = {
    "--crops": "has no pictures",
    "visitor.jpg": "visitor.jpg",
    "holiday/": "holiday/",
    "cancel": "has already succeeded",
    "approve": "does not wait for approval",
}
# What a command prints is the id that later lines use.
PRINTS = {"decide": "d3b1f0a7c29e4856a", "schedule add": "3f9a1c0b7d2e", "token create": "3f9a1c0b7d2e"}


@pytest.mark.parametrize(
    "page",
    ["cypher", "erasure", "files", "guides/researcher", "history", "identities", "schedules", "search", "security"],
)
def test_the_commands_on_a_page_run(page, deps, cli, workers, cypher, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors, truth = people([6, 5, 4, 3])
    np.save("faces.npy", vectors)
    np.save("probe.npy", vectors[0])
    np.savetxt("labels.txt", truth, "%d")
    write_faces("faces.csv", ["id", "embedding"], [{"id": "new", "embedding": vectors[0]}])
    load(deps, name, vectors, metadata=[{}] * 17 + [{"media": "cam1/a.jpg"}], model=name)
    done, homes = run(deps, name, method="components", threshold=0.7), membership(cypher, name)
    real = {"case-7": name, "arcface": name, "lfw:7": "f0", "lfw:912": "f1", "run-5f2c9a10b7e4d683": done["id"]}
    real |= {"p6c1e0d9b44a7f235": homes["f6"], "p90b7d2c11e5a6f48": homes["f11"]}

    lines = re.findall(r"^(?:\$ )?facegraph (.*)", (DOCS / f"{page}.md").read_text("utf-8"), re.M)
    assert len(lines) >= 3
    env = {key: value for key, value in cli.env.items() if key.startswith("FACEGRAPH_")}
    for line in lines:
        words = shlex.split(re.sub("|".join(real), lambda found, real=real: real[found[0]], line), comments=True)
        with patch("facegraph.logs.configure_logs"):  # it would aim this process's log at a stream that soon closes
            result = CliRunner().invoke(main, words, input="y\n", env=env, catch_exceptions=False)
        refusal = next((REFUSED[word] for word in words if word in REFUSED), None)
        assert bool(result.exit_code) == bool(refusal) and (refusal or "") in result.output, (line, result.output)
        real |= {made_up: result.stdout.strip() for start, made_up in PRINTS.items() if line.startswith(start)}
