import sys

import numpy as np
import psutil
import pytest

from facegraph.errors import OutOfSpace
from facegraph.neighbours import find_neighbours, memory, release_pages, require_memory


def test_too_large_a_job_is_refused_with_the_amount_needed():
    with pytest.raises(OutOfSpace, match=r"10,000,000,000 faces .* need 39,\d{3}\.\d GiB of memory, but .* is free"):
        require_memory(10**10, 512, 50)


def test_a_container_limit_stops_a_search_before_it_starts(crowd, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CONTROL_GROUP", tmp_path)
    (tmp_path / "memory.stat").write_text(f"anon {99 * 2**20}\nfile {2**30}\n")
    (tmp_path / "memory.max").write_text(f"{100 * 2**20}\n")
    with pytest.raises(OutOfSpace, match="but 1 MiB is free"):
        find_neighbours(crowd[:1000], 50)
    (tmp_path / "memory.max").write_text("max\n")
    assert find_neighbours(crowd[:1000], 50).n == 1000


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems take the advice later, if at all.")
def test_released_pages_leave_the_process_but_changes_are_kept(tmp_path):
    np.save(tmp_path / "ones.npy", np.ones(2**25, np.uint8))
    mapped = np.asarray(np.load(tmp_path / "ones.npy", mmap_mode="r"))
    assert mapped.all()
    held = psutil.Process().memory_info().rss
    release_pages(mapped)
    assert psutil.Process().memory_info().rss < held - 2**24
    assert mapped.all()

    edited = np.load(tmp_path / "ones.npy", mmap_mode="c")
    edited[0] = 7
    release_pages(edited)
    assert edited[0] == 7
