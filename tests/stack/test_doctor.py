import json

import pytest

from facegraph.errors import InvalidInput
from facegraph.settings import Settings
from facegraph.stack.java import find_java
from servers import Stack, free_port


def doctor(home, **env):
    result = Stack(home, **env).run("doctor", "--json", check=False)
    return result.returncode, {one["subject"]: (one["level"], one["text"]) for one in json.loads(result.stdout)}


def test_a_fresh_installation_with_no_java_on_the_path_has_no_fault(tmp_path):
    code, found = doctor(tmp_path / "home", PATH="", JAVA_HOME="", FACEGRAPH_CACHE=tmp_path / "cache")
    assert code == 0, found
    assert found["Java"][0] == "ok"
    assert found["Neo4j"][0] == "note" and "doctor --fetch" in found["Neo4j"][1]
    assert not list(tmp_path.iterdir())


def test_each_fault_is_named_with_its_remedy(tmp_path):
    (tmp_path / "file").touch()
    code, found = doctor(
        tmp_path / "home",
        FACEGRAPH_JAVA=tmp_path / "no-java",
        FACEGRAPH_VAULT=tmp_path / "file" / "vault",
        FACEGRAPH_DISK_RESERVE_MB=10**12,
        FACEGRAPH_BROKER_URL=f"redis://:hunter22@127.0.0.1:{free_port()}/0",
        FACEGRAPH_NEO4J_URL="bolt://db.invalid",
    )
    assert code == 1
    remedies = {"Java": "JAVA", "Home": "VAULT", "Disk": "HOME", "Broker": "BROKER_URL"}
    for subject, setting in remedies.items():
        assert found[subject][0] == "fault" and f"FACEGRAPH_{setting}" in found[subject][1]
    assert "Did you mean FACEGRAPH_NEO4J_URI?" in found["Settings"][1]
    assert "hunter22" not in str(found)


@pytest.mark.parametrize(("said", "version"), [("1.8.0_402", 8), ("25.0.1", 25)])
def test_a_java_that_does_not_fit_is_refused(tmp_path, said, version):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk version \"{said}\"' >&2\n")
    java.chmod(0o755)
    with pytest.raises(InvalidInput, match=f"is Java {version}, and Neo4j needs Java 17 or 21"):
        find_java(Settings(java=tmp_path))
