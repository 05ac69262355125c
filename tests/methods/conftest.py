from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from facegraph.cli import main
from shared_data import people


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command line in this process and an empty folder. With `refused`, it must fail and say that."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, refused=None, env=None):
        result = CliRunner().invoke(main, [*line.split(), *map(str, more)], env=env, catch_exceptions=False)
        assert bool(result.exit_code) == (refused is not None), result.output
        if refused:
            assert refused in result.stderr and not result.stdout
        return result

    return run


@pytest.fixture
def faces(tmp_path):
    """faces.npy and labels.txt: 12 people with 8 faces each, and 4 with one."""
    vectors, truth = people([8] * 12 + [1] * 4, dimension=128, spread=0.11)
    np.save(tmp_path / "faces.npy", vectors)
    np.savetxt(tmp_path / "labels.txt", truth, "%d")
    return SimpleNamespace(vectors=vectors, truth=truth)
