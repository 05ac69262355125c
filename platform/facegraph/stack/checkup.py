"""The checks of `facegraph doctor`. They change nothing, and contact only the services in the settings."""

import difflib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from facegraph.errors import FacegraphError, InvalidInput
from facegraph.home import Home
from facegraph.ingest.media import resolve_model
from facegraph.settings import Settings
from facegraph.stack import preflight
from facegraph.stack.jars import JARS, NEO4J_VERSION, jar_folder, missing_jars
from facegraph.stack.java import find_java, java_version
from facegraph.stack.maven import choose_repository
from facegraph.stack.neo4j_server import memory_mb
from facegraph.stack.report import status
from facegraph.stack.state import State

Level = Literal["ok", "note", "fault"]
Verdict = tuple[Level, str]

# faiss must be loaded before infomap.
COMPILED_LIBRARIES = ("numpy", "faiss", "infomap", "igraph", "numba", "pyarrow")
BESIDE_NEO4J_MB = 1024  # idle workers, the sweeper and the API


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    text: str


def examine(settings: Settings) -> list[Finding]:
    home = Home(settings)
    checks: dict[str, Callable[[Home], Verdict]] = {
        "System": _system,
        "Libraries": _libraries,
        "Settings": _settings,
        **({} if home.settings.neo4j_uri else {"Java": _java, "Neo4j": _jars, "Memory": _memory}),
        "Home": _home,
        "Disk": _disk,
        "Broker": _broker,
        "Stack": _stack,
        "Photos": _photos,
    }
    findings = []
    for subject, check in checks.items():
        try:
            level, text = check(home)
        except (FacegraphError, OSError) as error:
            level, text = "fault", str(error)
        findings.append(Finding(level, subject, text))
    return findings


def _system(home: Home) -> Verdict:
    preflight.check_platform()
    return "ok", f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"


def _libraries(home: Home) -> Verdict:
    # In a process of its own, as a library built for another processor crashes instead of raising.
    code = f"import {', '.join(COMPILED_LIBRARIES)}"
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit code {result.returncode}"
        return "fault", f"A library does not load ({cause}). Install facegraph again in a new virtual environment."
    return "ok", ", ".join(COMPILED_LIBRARIES)


def _settings(home: Home) -> Verdict:
    preflight.check_one_store(home)
    known = [name.upper() for name in Settings.model_fields]
    given = [name.upper().removeprefix("FACEGRAPH_") for name in os.environ if name.upper().startswith("FACEGRAPH_")]
    remarks = []
    for name in sorted(set(given) - set(known)):
        guesses = "".join(f" Did you mean FACEGRAPH_{near}?" for near in difflib.get_close_matches(name, known, 1))
        remarks.append(f"FACEGRAPH_{name} is not a setting, and is ignored.{guesses}")
    return ("note", " ".join(remarks)) if remarks else ("ok", "All are valid.")


def _java(home: Home) -> Verdict:
    java = find_java(home.settings)
    return "ok", f"Java {java_version(java)} at {java}"


def _jars(home: Home) -> Verdict:
    folder = jar_folder(home.settings)
    missing = missing_jars(folder)
    if not missing:
        return "ok", f"Community {NEO4J_VERSION} in {folder}"
    if not _can_write(folder):
        return "fault", f"Neo4j has to be fetched into {folder}, which is not writable. Set FACEGRAPH_CACHE."
    return "note", (
        f"{len(missing)} of its {len(JARS)} jars are absent from {folder}, or damaged. `facegraph up` or "
        f"`facegraph doctor --fetch` gets them from {choose_repository(home.settings).location}."
    )


def _memory(home: Home) -> Verdict:
    total_mb = psutil.virtual_memory().total // 2**20
    wanted_mb = sum(memory_mb(home.settings)) + BESIDE_NEO4J_MB
    if wanted_mb > total_mb:
        return "note", (
            f"The stack may grow to {wanted_mb} MB, and this machine has {total_mb} MB. "
            "Lower FACEGRAPH_NEO4J_HEAP_MB and FACEGRAPH_NEO4J_PAGE_CACHE_MB."
        )
    return "ok", f"{total_mb} MB, of which the stack may use {wanted_mb} MB between runs"


def _home(home: Home) -> Verdict:
    for variable, folder in (("HOME", home.path), ("VAULT", home.vault), ("LEDGER", home.ledger.parent)):
        if not _can_write(folder):
            return "fault", f"{folder} is not a writable folder. Change its owner, or set FACEGRAPH_{variable}."
    if home.path.exists() and home.path.stat().st_mode & 0o077 and any(home.path.iterdir()):
        return "note", f"Other users can open {home.path}, which holds biometric data. Run `chmod 700` on it."
    return "ok", str(home.path)


def _disk(home: Home) -> Verdict:
    free_mb = min(shutil.disk_usage(_existing(folder)).free for folder in (home.path, home.vault)) // 2**20
    if free_mb < home.settings.disk_reserve_mb:
        return "fault", (
            f"Only {free_mb} MB is free, and FACEGRAPH_DISK_RESERVE_MB keeps {home.settings.disk_reserve_mb} MB "
            "clear. Free some space, or put FACEGRAPH_HOME on another disk."
        )
    return "ok", f"{free_mb} MB free"


def _broker(home: Home) -> Verdict:
    preflight.check_broker(home)
    return "ok", "The outside broker answers." if home.settings.broker_url else "SQLite, in the home"


def _stack(home: Home) -> Verdict:
    report = status(home.settings)
    if report.health.backup_error:
        return "fault", f"The scheduled backups are failing: {report.health.backup_error}"
    for job in report.health.jobs_set_aside:
        return "fault", f"{job['id']} of {job['collection']} keeps failing, and is set aside: {job['error']}"
    if not report.problems:
        return "ok", f"Running at {report.api_url}" if report.api_url else "Running"
    if home.settings.neo4j_uri and not report.health.neo4j:
        return "fault", f"Neo4j at {home.neo4j_uri} does not answer. Check that it runs, and the user and password."
    if any(report.pids.values()):
        return "fault", " ".join(report.problems)
    if failure := State.read(home).failure:
        return "fault", f"Its last start failed. {failure}"
    return "note", "It is not running. Start it with `facegraph up`."


def _photos(home: Home) -> Verdict:
    if home.settings.models and not home.settings.models.expanduser().is_dir():
        return "fault", f"FACEGRAPH_MODELS names {home.settings.models}, which is not a folder. Correct or unset it."
    try:
        model = resolve_model(home.settings)
    except InvalidInput as error:
        return "note", f"{error} Embeddings need none of this."
    from facegraph.ingest.media.network import providers

    found = f"The libraries are installed, and the model is {model.name}."
    if model.detector == "hog":
        return "note", f"{found} Its detector misses small and turned faces. `facegraph models download` gets YuNet."
    return "ok", f"{found} onnxruntime prefers its {providers()[0]}."


def _existing(path: Path) -> Path:
    return next(one for one in (path, *path.parents) if one.exists())


def _can_write(folder: Path) -> bool:
    return _existing(folder).is_dir() and os.access(_existing(folder), os.W_OK | os.X_OK)
