"""Takes some of the disk while there is room, and hands it to Neo4j when another program has filled the rest."""

import shutil
from contextlib import suppress

from facegraph.full_disk import FLOOR_BYTES, SPOOL_BYTES, Spool, allocate, is_guarded
from facegraph.home import Home

# Under the floor at which writes stop, so that only Neo4j's own checkpoints and the logs use it.
_BALLAST_BYTES = 32 * 2**20
_NEARLY_NONE = 8 * 2**20


def tend_ballast(home: Home) -> None:
    ballast = home.path / "run" / "ballast"
    with suppress(OSError):
        if is_guarded(home):
            if (free := shutil.disk_usage(home.neo4j).free) < _NEARLY_NONE:
                ballast.unlink(missing_ok=True)
            elif free > 2 * FLOOR_BYTES:
                allocate(Spool(home).path, SPOOL_BYTES)
                allocate(ballast, _BALLAST_BYTES)
