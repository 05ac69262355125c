"""What a command says of a run."""

from datetime import UTC, datetime, timedelta

import pytest

from facegraph.cli.following import run_summary


def dry_run(listed, moved):
    """It lists some moves of two faces each."""
    counts = dict.fromkeys(("faces", "identities", "placed", "created", "merged", "split", "dissolved"), 0)
    return {
        "id": "run-1",
        "status": "succeeded",
        "dry_run": True,
        "rollback_to": None,
        "published_at": None,
        "method": "auto",
        "threshold": None,
        "calibration": "",
        "counts": counts | {"moved": moved},
        "result": {"moves": [{"from": f"p{n}", "to": None, "faces": 2} for n in range(listed)], "named_splits": []},
    }


@pytest.mark.parametrize(("listed", "moved"), [(21, 42), (100, 1500)])
def test_a_list_of_moves_that_is_cut_says_so(listed, moved):
    told = run_summary(dry_run(listed, moved))
    assert told.count("to a new identity") == 20
    assert f"only the largest moves, with 40 of the {moved:,} faces" in told


@pytest.mark.parametrize("listed", [0, 1, 20])
def test_a_whole_list_of_moves_has_no_such_remark(listed):
    told = run_summary(dry_run(listed, 2 * listed))
    assert told.count("to a new identity") == listed
    assert "largest moves" not in told


def test_it_says_when_the_identities_were_readable_and_when_the_edges_were_written():
    start, second = datetime(2026, 1, 1, tzinfo=UTC), timedelta(seconds=1)
    run = dry_run(0, 0) | {"dry_run": False, "incremental": False, "started_at": start, "published_at": start + second}
    assert "readable after 1.0 s, and the edges are still being written" in run_summary(run | {"finished_at": None})
    assert "edges were written after 3.0 s" in run_summary(run | {"finished_at": start + 3 * second})
