import shlex
import subprocess

import pytest
from click.testing import CliRunner

from facegraph.cli import main
from servers import need_program


@pytest.mark.parametrize("folder", ["home", 'the "50%" $HOME\\'])
def test_systemd_accepts_the_unit_which_has_this_homes_settings_and_no_secret(tmp_path, folder):
    env = {
        "FACEGRAPH_HOME": str(tmp_path / folder),
        "FACEGRAPH_KEEP_RUNS": "9",
        "FACEGRAPH_NOTIFY": "json://a:hunter2@b",
    }
    done = CliRunner().invoke(main, ["service"], env=env | {"FACEGRAPH_VAULT": str(tmp_path / "disk 2")})
    (unit := tmp_path / "facegraph.service").write_text(done.stdout)
    checked = subprocess.run([need_program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and "facegraph.service" not in checked.stderr, checked.stderr

    lines = [line.partition("=") for line in done.stdout.replace("%%", "%").splitlines()]
    given = dict(shlex.split(value)[0].split("=", 1) for key, _, value in lines if key == "Environment")
    assert (given["FACEGRAPH_HOME"], given["FACEGRAPH_KEEP_RUNS"]) == (env["FACEGRAPH_HOME"], "9")
    assert [shlex.split(value)[1] for key, _, value in lines if key == "RequiresMountsFor"] == [
        given["FACEGRAPH_VAULT"]
    ]
    assert "hunter2" not in done.output and "Put FACEGRAPH_NOTIFY" in done.stderr
