"""Fetches Neo4j's jars into the user's cache, and checks each against its committed SHA-256 sum."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock

from facegraph.errors import Unavailable
from facegraph.progress import Progress, silent
from facegraph.settings import Settings
from facegraph.stack.maven import Repository, choose_repository

PARALLEL_DOWNLOADS = 8
RETRY_PAUSES = (1, 3)
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
REMEDY = (
    "Check the network and try again, or set FACEGRAPH_MAVEN_REPOSITORY to a mirror's URL or folder. "
    "docs/install.md shows how to install with no network."
)


@dataclass(frozen=True)
class Jar:
    coordinates: str  # group:artifact:version[:classifier]
    sha256: str

    @property
    def name(self) -> str:
        return "-".join(self.coordinates.split(":")[1:]) + ".jar"

    @property
    def repository_path(self) -> str:
        group, artifact, version = self.coordinates.split(":")[:3]
        return "/".join([*group.split("."), artifact, version, self.name])

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


JARS = tuple(Jar(*line.split()) for line in Path(__file__).with_name("neo4j-jars.txt").read_text("utf-8").splitlines())
NEO4J_VERSION = next(jar.coordinates.split(":")[2] for jar in JARS if jar.coordinates.startswith("org.neo4j:neo4j:"))


def jar_folder(settings: Settings) -> Path:
    return settings.cache.expanduser().resolve() / f"neo4j-{NEO4J_VERSION}"


def missing_jars(folder: Path, jars: tuple[Jar, ...] = JARS) -> list[Jar]:
    """Those that are absent or damaged."""
    return [jar for jar in jars if not ((path := folder / jar.name).exists() and jar.matches(path.read_bytes()))]


def fetch_jars(settings: Settings, progress: Progress = silent, jars: tuple[Jar, ...] = JARS) -> Path:
    """The folder of jars, made complete. A complete one needs neither the network nor write access."""
    folder = jar_folder(settings)
    if missing_jars(folder, jars):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "fetch.lock"):
            _fetch_all(missing_jars(folder, jars), choose_repository(settings), folder, progress)
    return folder


def _fetch_all(jars: list[Jar], repository: Repository, folder: Path, progress: Progress) -> None:
    stage = f"Fetching Neo4j {NEO4J_VERSION}"
    progress(stage, 0, len(jars))
    trust = httpx.create_ssl_context()
    trust.load_default_certs()  # a company's mirror is usually signed by an authority in the system's store
    with httpx.Client(auth=repository.login, verify=trust, follow_redirects=True, timeout=30) as client:
        pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
        try:
            fetches = [pool.submit(_fetch, jar, repository, folder, client) for jar in jars]
            for done, fetch in enumerate(as_completed(fetches), 1):
                fetch.result()
                progress(stage, done, len(jars))
        finally:
            pool.shutdown(cancel_futures=True)


def _fetch(jar: Jar, repository: Repository, folder: Path, client: httpx.Client) -> None:
    source = f"{repository.location}/{jar.repository_path}"
    try:
        content = Path(source).expanduser().read_bytes() if repository.is_folder else _download(source, client)
    except httpx.HTTPStatusError as error:
        raise Unavailable(f"Could not fetch {source}: HTTP {error.response.status_code}. {REMEDY}") from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise Unavailable(f"Could not fetch {source}: {error}. {REMEDY}") from error
    if not jar.matches(content):
        raise Unavailable(f"{source} does not have the expected SHA-256 sum, so it was not kept. {REMEDY}")
    draft = folder / f"{jar.name}.part"
    draft.write_bytes(content)
    draft.replace(folder / jar.name)


def _download(url: str, client: httpx.Client) -> bytes:
    for pause in RETRY_PAUSES:
        try:
            response = client.get(url)
            if response.status_code not in PASSING_STATUSES:
                return response.raise_for_status().content
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise  # no network: waiting would only delay the message
        except httpx.TransportError:
            pass
        time.sleep(pause)
    return client.get(url).raise_for_status().content
