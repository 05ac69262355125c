"""strace sees what compiled libraries do too, in every thread and process."""

import re
import subprocess
from ipaddress import ip_address

import pytest

from servers import need_program


@pytest.mark.parametrize("model", ["dlib", "sface"])
def test_a_photo_import_tries_no_address_beyond_loopback(cli, name, album, model, tmp_path):
    trace, user = tmp_path / "trace", tmp_path / "user"
    user.mkdir()
    env = {key: value for key, value in cli.env.items() if not key.startswith(("ORT_", "XDG_")) and key != "CI"}
    strace = [need_program("strace"), "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg", "-o", trace]
    command = cli.command("import", album, "-c", name, "--model", model)
    done = subprocess.run([*strace, *command], env=env | {"HOME": str(user)}, capture_output=True, text=True)
    assert "Added 6 faces" in done.stdout, done.stderr

    tried = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', trace.read_text()))
    assert tried, "The trace must at least show the connection to Neo4j."
    assert [(port, host) for port, host in tried if port == "53" or not ip_address(host).is_loopback] == []
    # onnxruntime queues its reports here, and a short import may end before it sends them.
    assert [path for path in user.rglob("*") if path.is_file()] == []
