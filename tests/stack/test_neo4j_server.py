from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from facegraph.errors import InvalidInput
from facegraph.settings import Settings
from facegraph.stack.neo4j_server import Neo4jServer


@pytest.mark.parametrize(
    ("machine_gb", "given", "heap", "page_cache", "transaction"),
    [
        (24, {}, 2048, 2048, 512),
        (4, {}, 1024, 1024, 256),
        (2, {}, 512, 512, 256),
        (1, {}, 256, 256, 128),
        (4, {"neo4j_heap_mb": 2048}, 2048, 1024, 512),
        (64, {"neo4j_heap_mb": 8192, "neo4j_page_cache_mb": 20000}, 8192, 20000, 512),
    ],
)
def test_memory_fits_the_machine_unless_it_is_set(
    tmp_path, monkeypatch, machine_gb, given, heap, page_cache, transaction
):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=machine_gb * 2**30))
    assert f"-Xmx{heap}m" in Neo4jServer(tmp_path, Path("java"), tmp_path, Settings(**given)).command(1)
    lines = (tmp_path / "conf" / "neo4j.conf").read_text().splitlines()
    assert {f"server.memory.pagecache.size={page_cache}m", f"db.memory.transaction.max={transaction}m"} <= set(lines)


def test_a_password_that_neo4j_would_refuse_is_refused_first(tmp_path):
    with pytest.raises(InvalidInput, match="8 characters or more"):
        Neo4jServer(tmp_path, Path("java"), tmp_path, Settings()).set_first_password("short")
