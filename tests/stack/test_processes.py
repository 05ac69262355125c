import subprocess
import sys

import psutil

from facegraph.home import Home
from facegraph.settings import Settings
from facegraph.stack import processes
from facegraph.stack.control import down
from facegraph.stack.logs import log_size
from facegraph.stack.state import State
from servers import wait_until

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]
DEAF_WITH_A_CHILD = [
    sys.executable,
    "-c",
    "import signal, subprocess; signal.signal(signal.SIGTERM, signal.SIG_IGN); "
    f"child = subprocess.Popen({SLEEP!r}); print('ready', flush=True); child.wait()",
]


def home_at(path):
    home = Home(Settings(home=path))
    home.create()
    return home


def test_down_ends_a_homes_deaf_processes_and_spares_all_others(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "GRACE_SECONDS", 0.2)
    ours, theirs = home_at(tmp_path / "a b"), home_at(tmp_path / "a b2")
    worker = processes.spawn(ours, "worker", DEAF_WITH_A_CHILD)
    neighbour, stranger = processes.spawn(theirs, "worker", SLEEP), subprocess.Popen(SLEEP)
    try:
        # As after a reboot: the recorded pids now belong to others.
        state = State(pids={"supervisor": stranger.pid, "worker": neighbour.pid})
        state.write(ours)
        assert state.live_pids(ours) == {}
        wait_until(lambda: log_size(ours, "worker"))
        found = processes.find(ours)
        assert list(found.values()) == ["worker", "worker"]
        assert down(ours.settings)
        assert not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in found)
        assert neighbour.poll() is stranger.poll() is None
        assert not down(ours.settings)
    finally:
        for process in (worker, neighbour, stranger):
            process.kill()
            process.wait()


def test_down_makes_no_home(tmp_path):
    assert not down(Settings(home=tmp_path / "absent"))
    assert not list(tmp_path.iterdir())
