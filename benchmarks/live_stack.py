"""A throwaway stack for the benchmarks, with the settings that a user gets."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep

import httpx
import neo4j
import numpy as np

KEPT = ("FACEGRAPH_CACHE", "FACEGRAPH_JAVA", "FACEGRAPH_MAVEN_REPOSITORY")


class LiveStack:
    def __init__(self, home):
        self.home = home
        # Any other setting could aim a benchmark at someone's real data.
        self.env = {name: value for name, value in os.environ.items() if name in KEPT or "FACEGRAPH_" not in name}
        self.env["FACEGRAPH_HOME"] = str(home)

    def start(self):
        self.command("up")
        self.status = json.loads(self.command("status", "--json"))
        password = Path(self.status["neo4j_password_file"]).read_text().strip()
        self.driver = neo4j.GraphDatabase.driver(
            self.status["neo4j_uri"], auth=(self.status["neo4j_user"], password), notifications_min_severity="OFF"
        )
        token = self.command("token", "create", "--role", "editor").strip()
        self.api = httpx.Client(
            base_url=f"{self.status['api_url']}/api/v1/collections",
            headers={"Authorization": f"Bearer {token}"},
            timeout=600,
            trust_env=False,
        )

    def command(self, *words):
        line = [sys.executable, "-m", "facegraph", *map(str, words)]
        done = subprocess.run(line, env=self.env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"facegraph {words[0]} failed:\n{done.stderr[-2000:]}")
        return done.stdout

    def timed(self, *words):
        started = perf_counter()
        output = self.command(*words)
        return perf_counter() - started, output

    def cypher(self, query, **parameters):
        return [list(record) for record in self.driver.execute_query(query, parameters).records]

    def identities(self, collection):
        """Each face's identity id, in the order of import."""
        query = """MATCH (f:Face {collection: $name}) WHERE $start <= f._row < $start + 100000
            WITH f ORDER BY f._row RETURN collect(coalesce(f.identity_id, ''))"""
        found = []
        while part := self.cypher(query, name=collection, start=len(found))[0][0]:
            found += part
        return np.array(found)

    def rest(self, method, path, **options):
        return self.api.request(method, path, **options).raise_for_status().json()

    def run(self, collection, **options):
        """Over REST, which spares the start of a process."""
        run = self.rest("POST", f"/{collection}/runs", json=options)
        while run["status"] in ("queued", "running"):
            sleep(0.1)
            run = self.rest("GET", f"/{collection}/runs/{run['id']}")
        if run["status"] != "succeeded":
            sys.exit(f"The run ended as {run['status']}: {run['error']}")
        return run

    def load(self, collection, vectors, stem):
        """The seconds that `facegraph import` took."""
        file = self.home.parent / f"{stem}.npy"
        np.save(file, vectors)
        seconds, _ = self.timed("import", file, "-c", collection)
        file.unlink()
        return seconds

    def sizes(self):
        """The bytes of the graph's store and of the vault. It restarts the stack, so that all is written and pruned."""
        self.command("down")
        self.start()
        sleep(3)
        graph = next((self.home / "neo4j").rglob("databases")) / "neo4j"
        return [sum(f.stat().st_size for f in root.rglob("*") if f.is_file()) for root in (graph, self.home / "vault")]


@contextmanager
def live_stack():
    with tempfile.TemporaryDirectory() as folder:
        stack = LiveStack(Path(folder, "home"))
        try:
            stack.start()
            yield stack
        finally:
            stack.command("down")
