"""The manual names everything, its links lead somewhere, and its commands are real."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from facegraph.cli import main
from facegraph.services.browse import list_identities
from facegraph.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(group=main, words=("facegraph",)):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def check_line(line):
    """Fails unless the command and its flags exist."""
    words = shlex.split(re.split(r" [|>] ", line)[0], comments=True)[1:]
    command = main
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        assert words[0] in command.commands, line
        command = command.commands[words.pop(0)]
    known = {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}
    flags = {word.partition("=")[0] for word in words if re.match(r"--[a-z]|-[a-z]$", word)}
    assert flags <= known | {"--help", "--version"}, line


def test_every_command_is_listed_and_has_a_true_example():
    for name, command in commands():
        assert f"# `{name.removeprefix('facegraph ')}`" in text("reference/commands.md"), name
        examples = re.findall(
            r"^\s+(?:\w+=\S+ )*(facegraph .*)", command.help.partition("Example")[2].replace("\\\n", ""), re.M
        )
        assert any(example.startswith(name) for example in examples) or f"$({name}" in command.help, name
        for example in examples:
            check_line(example)


def test_the_settings_page_has_every_setting_and_no_page_has_another():
    settings = {f"FACEGRAPH_{name.upper()}" for name in Settings.model_fields}
    assert set(re.findall(r"^\| `(FACEGRAPH_\w+)`", text("reference/settings.md"), re.M)) == settings
    assert {name for page in PAGES for name in re.findall(r"FACEGRAPH_\w+", page.read_text("utf-8"))} == settings


@every_page
def test_the_commands_on_a_page_exist(page):
    for block in blocks(page, "sh", "console"):
        for line in re.findall(r"^(?:\$ )?(facegraph .*)", block.replace("\\\n", ""), re.M):
            check_line(line)


@every_page
def test_the_links_on_a_page_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}, anchor


def test_the_readme_leads_to_every_page():
    readme, index = PAGES[0].read_text("utf-8"), text("index.md")
    paths = [page.relative_to(ROOT / "docs").as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"(docs/{path})" not in readme and f"({path})" not in index] == []


def test_every_page_that_the_code_names_exists():
    files = [*(ROOT / "platform").rglob("*.py"), *(ROOT / "benchmarks").glob("*.py")]
    files += [ROOT / "scripts" / "setup", ROOT / "docker-compose.yml"]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.long
def test_the_quick_start_works(deps, cli, workers, name, tmp_path):
    script = "".join(blocks(ROOT / "docs" / "quick-start.md", "sh")).replace("case-7", name)
    env = {**cli.env, "PATH": f"{Path(cli.command()[0]).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = list_identities(deps, name, sort="size", actor="test").items
    assert [(one["size"], one["name"]) for one in found] == [(1, None), (19, "Subject A"), (20, None), (20, None)]
    assert len((tmp_path / "clusters.csv").read_text().splitlines()) == 61
