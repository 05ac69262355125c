"""Lays out a private Neo4j in a folder, and gives the command that runs it."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from facegraph.errors import InvalidInput, Unavailable
from facegraph.home import Home
from facegraph.private_files import ensure_secret
from facegraph.settings import Settings
from facegraph.stack.jars import jar_folder
from facegraph.stack.java import find_java

SHORTEST_PASSWORD = 8
TRANSACTION_MB = (256, 512)  # the least and the most that one transaction is allowed

# Neo4j's own launcher would add these; it is not among the Maven artifacts.
JAVA_FLAGS = (
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--enable-native-access=ALL-UNNAMED",
    "-Dfile.encoding=UTF-8",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "-Djdk.nio.maxCachedBufferSize=1024",
    "-Dlog4j2.disable.jmx=true",
    "-XX:+ExitOnOutOfMemoryError",  # a restart recovers; a server that limps on does not
    "-XX:+UseParallelGC",  # edges are written in three quarters of the time that they take with G1
    *(f"-XX:-Use{other}GC" for other in ("Serial", "G1", "Z")),  # JAVA_TOOL_OPTIONS may name one, and two are refused
    "-XX:-UsePerfData",  # or every killed server leaves a file in /tmp
)

BRIEF_USE = "-XX:TieredStopAtLevel=1"  # the optimising compiler costs more than it saves in a few seconds

# docker-compose.yml gives its Neo4j the same, and a test compares the two.
SHARED_CONFIGURATION = {
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    # LOAD CSV can reach no file and no address, whoever sends it.
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
    # A client with a stale password must not lock the workers out.
    "dbms.security.auth_max_failed_attempts": "0",
    "db.logs.query.enabled": "OFF",
    "db.lock.acquisition.timeout": "60s",
    "db.transaction.monitor.check.interval": "500ms",
    # Transaction logs hold what was deleted, so they are small and go after each checkpoint.
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.tx_log.rotation.size": "16m",
    "db.tx_log.preallocate": "false",
    # A restart after a crash replays all that was written since the last one.
    "db.checkpoint.interval.time": "30s",
    # Pausing between flushes would only prolong a checkpoint on an SSD.
    "db.checkpoint.iops.limit": "-1",
    # Seconds of silence to wait for at a stop. With the usual 5, an idle server takes 11 s to stop.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}


def memory_mb(settings: Settings) -> tuple[int, int]:
    """The most that the heap and the page cache may grow to. Neither is taken before it is needed.

    A size that was not set is held to a quarter of the machine's memory.
    """
    quarter = max(psutil.virtual_memory().total // 2**20 // 4, 256)

    def size(name: str) -> int:
        wanted = int(getattr(settings, name))
        return wanted if name in settings.model_fields_set else min(wanted, quarter)

    return size("neo4j_heap_mb"), size("neo4j_page_cache_mb")


@dataclass(frozen=True)
class Neo4jServer:
    folder: Path
    java: Path
    jars: Path
    settings: Settings

    def set_first_password(self, password: str) -> None:
        """Does nothing once the server has started, as the password then lives in its store."""
        if (self.folder / "data" / "databases").exists():
            return
        if len(password) < SHORTEST_PASSWORD:
            raise InvalidInput(
                f"Neo4j needs a password of {SHORTEST_PASSWORD} characters or more. "
                "Give a longer one, or none to have one generated."
            )
        self._configure({})
        # Arguments read from a file stay out of `ps`.
        with tempfile.NamedTemporaryFile("w", dir=self.folder, encoding="utf-8") as arguments:
            quoted = password.replace("\\", "\\\\").replace('"', '\\"')
            arguments.write(f'dbms set-initial-password -- "{quoted}"')
            arguments.flush()
            result = subprocess.run(
                self.admin_command(Path(arguments.name), BRIEF_USE),
                env={**os.environ, **self.admin_environment},
                capture_output=True,
                text=True,
            )
        if result.returncode:
            said = (result.stderr or result.stdout).replace(password, "***").strip()[:500]
            raise Unavailable(f"Neo4j's password could not be set. Run `facegraph doctor`. Java said: {said}")

    def admin_command(self, arguments: Path, *flags: str) -> list[str]:
        """`neo4j-admin`, with the arguments in that file. It needs `admin_environment`."""
        return [*self._java(*flags), "org.neo4j.cli.AdminTool", f"@{arguments}"]

    @property
    def admin_environment(self) -> dict[str, str]:
        return {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")}

    def command(self, port: int, *flags: str, private: bool = False) -> list[str]:
        """Writes the configuration for this port, and gives the command that serves it until SIGTERM.

        A `private` one leaves the usual configuration as it is, for the supervisor's next restart.
        """
        conf = "conf/private" if private else "conf"
        heap_mb, page_cache_mb = memory_mb(self.settings)
        least, most = TRANSACTION_MB
        self._configure(
            {
                **SHARED_CONFIGURATION,
                "server.bolt.listen_address": f"127.0.0.1:{port}",
                "server.bolt.advertised_address": f"127.0.0.1:{port}",
                "server.memory.pagecache.size": f"{page_cache_mb}m",
                # One runaway query fails alone, and leaves room for a run to publish.
                "db.memory.transaction.max": f"{min(max(heap_mb // 4, least), most, heap_mb // 2)}m",
                "server.logs.config": f"{conf}/logs.xml",
                "server.logs.user.config": f"{conf}/logs.xml",
            },
            conf,
        )
        return [
            *self._java(f"-Xmx{heap_mb}m", *flags),
            "org.neo4j.server.CommunityEntryPoint",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder / conf}",
            "--console-mode",
        ]

    def _java(self, *flags: str) -> list[str]:
        return [str(self.java), *JAVA_FLAGS, *flags, "-cp", str(self.jars / "*")]

    def _configure(self, values: dict[str, str], place: str = "conf") -> None:
        conf = self.folder / place
        conf.mkdir(parents=True, exist_ok=True)
        lines = ["# facegraph rewrites this file at every start.", *(f"{key}={value}" for key, value in values.items())]
        (conf / "neo4j.conf").write_text("\n".join(lines) + "\n", "utf-8")
        shutil.copyfile(Path(__file__).with_name("neo4j-logs.xml"), conf / "logs.xml")


def server_of(home: Home) -> Neo4jServer:
    """The home's own, with its password set. The jars must have been fetched."""
    settings = home.settings
    if not settings.neo4j_password and not home.has_own_database:
        ensure_secret(home.neo4j_password_file)
    server = Neo4jServer(home.neo4j, find_java(settings), jar_folder(settings), settings)
    server.set_first_password(home.neo4j_password)
    return server
