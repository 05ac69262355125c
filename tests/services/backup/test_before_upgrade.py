"""Where the backup before an upgrade goes. test_released_formats.py has the upgrade itself."""

from dataclasses import replace

import pytest

from facegraph.errors import Unavailable
from facegraph.services.backup import back_up_before_upgrade, set_schedule
from facegraph.store.startup import stamp_of
from platform_data import ACTOR


def test_to_the_chosen_place_or_the_schedules_or_beside_the_home(store, tmp_path):
    def said(chosen=None):
        deps = replace(store, settings=store.settings.model_copy(update={"upgrade_backups": chosen}))
        with deps.graph.read() as tx:
            return back_up_before_upgrade(deps, stamp_of(tx))

    (scheduled := tmp_path / "nightly").mkdir()
    set_schedule(store, scheduled, "@daily", "UTC", 1, actor=ACTOR)
    assert f"{scheduled}/before-upgrade" in said() and f"{tmp_path}/before-upgrade" in said(str(tmp_path))
    scheduled.rename(tmp_path / "unmounted")
    assert f"{store.home.path}.backups/before-upgrade" in said() and said("off") is None
    with pytest.raises(Unavailable, match=r"was not upgraded.*does not exist"):
        said(str(scheduled))
