import json
import os
import re
import subprocess
from pathlib import Path

from facegraph.services.browse import SORTS
from facegraph.store.user_cypher.guard import PROCEDURES
from servers import need_program

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text("utf-8")


def short(text):
    return re.sub(r"\{\w+\}", "{}", text.replace("/api/v1", "").replace("/collections/{collection}", "~"))


def test_every_route_is_in_the_manual(api):
    manual = short(page("reference/routes.md"))
    paths = api.anonymous.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {short(url)}" for url, operations in paths.items() for method in operations]
    assert [route for route in routes if not re.search(f"`{re.escape(route)}[`?]", manual)] == []


def test_every_sort_and_procedure_is_in_the_manual():
    assert [key for key in SORTS if f"`{key}`" not in page("reference/routes.md")] == []
    assert [name for name in PROCEDURES if f"`{name}`" not in page("security.md")] == []


def test_the_walk_through_works(api, workers, name):
    need_program("curl")
    env = {"PATH": os.environ["PATH"], "API": f"{api.url}/api/v1", "TOKEN": api.editor.token}
    answers, guide = [], page("guides/case-tool.md").replace("case-7", name)
    for block in re.findall(r"^```sh\n(.*?)^```", guide, re.M | re.S):
        output = subprocess.run(["sh", "-ec", block], env=env, capture_output=True, check=True).stdout
        answers += map(json.loads, output.splitlines())
        env["ID"] = answers[0]["items"][0]["identity_id"]
    _, members, named, face, resolved = answers
    assert members["items"][0]["id"] == face["id"] == "cam1/0001"
    assert named["name"] == resolved["items"][0]["name"] == "Person A"
