import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.long
def test_setup_says_that_infomap_has_no_wheel_before_it_installs(tmp_path):
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(Path(__file__).parents[2] / "scripts" / "setup", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").write_text("so that the installation ends at once")

    def warnings(function, answer):
        (tmp_path / "sitecustomize.py").write_text(f"import platform; platform.{function} = lambda: {answer!r}")
        env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(tmp_path), "PIP_NO_INDEX": "1"}
        said = subprocess.run([script], env=env, capture_output=True, text=True).stderr
        before, installing, _ = said.partition("Installing facegraph")
        assert installing, said
        return [line.split(" for ")[1].split(",")[0] for line in before.splitlines() if "no wheel" in line]

    assert warnings("mac_ver", ("15.1", (), "arm64")) == []
    assert warnings("mac_ver", ("14.7", (), "x86_64")) == ["Intel Macs", "macOS 14 and older"]
    assert warnings("python_version_tuple", ("3", "15", "0")) == ["Python 3.15 and later"]
