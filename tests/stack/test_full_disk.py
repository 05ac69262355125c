"""Another program fills the disk to its last byte, under a stack that is serving."""

import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from providers import PLAIN
from servers import running_stack, wait_until
from shared_data import people
from web import everything, path

VECTORS, _ = people([5] * 4)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1200m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("Mounting a small file system takes root.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(file):
    with suppress(OSError), file.open("ab", buffering=0) as filler:
        for size in (2**24, 2**12):
            with suppress(OSError):
                while filler.write(bytes(size)) == size:
                    pass


@pytest.mark.long
@pytest.mark.parametrize("relentless", [False, True])
def test_writes_are_refused_reads_go_on_and_freeing_space_is_all_that_it_takes(small_disk, mailbox, relentless):
    """A `relentless` program also takes whatever room the stack gives up. The disk stays full over a checkpoint."""
    with running_stack(small_disk / "home", FACEGRAPH_NOTIFY=mailbox.url, FACEGRAPH_DISK_RESERVE_MB=128) as stack:
        headers = {"Authorization": f"Bearer {stack.run('token', 'create', '--role', 'admin').stdout.strip()}"}
        api = httpx.Client(base_url=f"{stack.status()['api_url']}/api/v1", headers=headers, **PLAIN)
        pids = stack.status()["pids"]

        def add(first, count=10):
            faces = [{"id": f"f{row}", "embedding": VECTORS[row].tolist()} for row in range(first, first + count)]
            return api.post(path("case", "faces"), json={"faces": faces})

        def run():
            job = api.post(path("case", "runs"), json={"method": "components", "threshold": 0.6}).raise_for_status()
            wait_until(lambda: api.get(f"/jobs/{job.json()['id']}").json()["status"] == "succeeded")

        add(0).raise_for_status()
        run()
        before, reads, deadline = everything(api, path("case", "identities")), 0, time.monotonic() + 75
        fill(filler := small_disk / "filler")
        while time.monotonic() < deadline:
            if relentless:
                fill(filler)
            assert everything(api, path("case", "identities")) == before
            assert api.post(path("case", "search"), json={"embedding": VECTORS[0].tolist()}).json()["match"]
            name = api.patch(path("case", "identities", before[0]["id"]), json={"name": "Ann"})
            for refused in add(10), name, api.delete(path("case", "faces", "f0")):
                assert (refused.status_code, "Too little disk space" in refused.text) == (507, True)
            reads += 1
            time.sleep(0.5)
        assert mailbox.take() == ["The disk is nearly full"]

        filler.unlink()
        wait_until(lambda: add(10).is_success, 180, "writes")
        run()
        assert len(everything(api, path("case", "identities"))) == 4
        wait_until(lambda: len(everything(api, "/audit", action="search")) == reads, what="the audit of those reads")
        wait_until(lambda: mailbox.messages, what="the notice")
        assert mailbox.take() == ["Cleared: The disk is nearly full"]
        assert stack.status()["up"] and stack.status()["pids"] == pids
        stack.run("check")
