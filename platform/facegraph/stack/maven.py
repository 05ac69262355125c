"""Chooses the Maven repository that Neo4j's jars come from."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from facegraph.errors import InvalidInput
from facegraph.settings import Settings

CENTRAL = "https://repo.maven.apache.org/maven2"


@dataclass(frozen=True)
class Repository:
    location: str  # an HTTP URL or a folder, with no password in it, so that messages can show it
    login: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def is_folder(self) -> bool:
        return not self.location.startswith(("http://", "https://"))


def choose_repository(settings: Settings) -> Repository:
    """The one in the settings, else the mirror in the user's Maven settings, else the public one."""
    if settings.maven_repository:
        return _repository(settings.maven_repository)
    return _mirror(Path.home() / ".m2" / "settings.xml") or Repository(CENTRAL)


def _repository(location: str, login: tuple[str, str] | None = None) -> Repository:
    try:
        url = urlsplit(location)
    except ValueError as error:
        raise InvalidInput(f"The Maven repository's URL is malformed ({error}). Correct it.") from error
    if url.scheme == "file":
        return Repository(unquote(url.path))
    if url.username:
        login = unquote(url.username), unquote(url.password or "")
    return Repository(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl().rstrip("/"), login)


def _mirror(path: Path) -> Repository | None:
    if not path.exists():
        return None
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InvalidInput(
            f"{path} is not valid XML ({error}). Repair it, or set FACEGRAPH_MAVEN_REPOSITORY."
        ) from error
    logins = {
        _text(server, "id"): (_text(server, "username"), _text(server, "password"))
        for server in root.iterfind("{*}servers/{*}server")
        if _text(server, "username")
    }
    # As in Maven, a mirror of exactly "central" wins over an earlier wildcard.
    mirrors = sorted(root.iterfind("{*}mirrors/{*}mirror"), key=lambda mirror: _text(mirror, "mirrorOf") != "central")
    for mirror in mirrors:
        mirrored = {name.strip() for name in _text(mirror, "mirrorOf").split(",")}
        if mirrored & {"central", "*", "external:*"} and "!central" not in mirrored:
            return _repository(_text(mirror, "url"), logins.get(_text(mirror, "id")))
    return None


def _text(element: ElementTree.Element, name: str) -> str:
    text = element.findtext(f"{{*}}{name}", "").strip()
    return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], match[0]), text)
