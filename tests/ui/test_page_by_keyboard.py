"""Every job with keys alone, 390 pixels wide: behind a TLS proxy under a path, in Firefox, and in WebKit."""

from contextlib import suppress

import pytest
from playwright.sync_api import Error as PlaywrightError
from selenium.common import WebDriverException

from facegraph.services.access import create_token
from facegraph.services.core import put_collection, read_collection
from keyboard import HEIGHT, WIDTH, InPlaywright, webkit
from platform_data import ACTOR, groups, membership

LONG = [pytest.param(way, marks=pytest.mark.long) for way in ("proxy", "firefox", "webkit")]


@pytest.fixture
def keys(request, browse, site):
    way = request.param
    with webkit(site.url) if way == "webkit" else browse(way, viewport={"width": WIDTH, "height": HEIGHT}) as opened:
        yield opened if way == "webkit" else InPlaywright(opened)


@pytest.fixture
def sign_in(deps, keys):
    def with_a_token(*collections):
        keys.token = create_token(deps, "editor", collections=collections or None, actor=ACTOR)
        keys.see("Sign in")
        keys.fill("Token", keys.token["token"])
        keys.press("Enter")
        keys.see("Collections")
        assert keys.js("innerWidth") <= (WIDTH if isinstance(keys, InPlaywright) else 450), "as narrow as WebKit's gets"

    return with_a_token


def sign_in_again(keys):
    keys.see("Your session has ended", "#signed-out[open]")
    keys.reach("Sign in again")
    keys.press("Enter")
    keys.tab(1)
    keys.see("Sign in")
    keys.fill("Token", keys.token["token"])
    with suppress(PlaywrightError, WebDriverException):  # the tab closes itself
        keys.press("Enter")
    keys.tab(0)


@pytest.mark.parametrize("keys", ["proxy", "firefox", LONG[2]], indirect=True)
def test_naming_and_moving_while_the_session_ends(keys, sign_in, cypher, drawn, expire):
    sign_in(drawn.name)
    keys.do(drawn.name, "Named people")
    keys.do("Identities", "5 identities")
    keys.do(f"Unnamed {drawn.ids[0][:7]}", "Appears with")
    keys.press("n")
    keys.type("Ann Zero")
    expire(keys.token)
    keys.press("Enter")
    sign_in_again(keys)
    keys.see("Ann Zero", "h1")

    keys.tick(f"Select {drawn.faces[0][0]}")
    keys.press("Enter")
    keys.press("Enter")
    keys.see("Move to whom?", "#moving[open]")
    keys.type(drawn.ids[4][:7])
    keys.press("Enter")
    keys.see(drawn.ids[4][:7], "#destinations:not(:has(.score))")
    keys.do("Move here", "Moved 1 face", ".toasts")
    assert list(membership(cypher, drawn.name).values()).count(drawn.ids[4]) == 3
    keys.press("u")
    keys.see("Undone", ".toasts")
    assert membership(cypher, drawn.name) == drawn.homes


@pytest.mark.parametrize("keys", LONG, indirect=True)
def test_correcting_reviewing_running_and_linking(keys, sign_in, cypher, twins):
    ours = twins[0]
    sign_in()
    keys.do(ours.name, "Named people")
    keys.do("Identities", "5 identities")
    keys.do(f"Unnamed {ours.ids[0][:7]}", "Appears with")
    keys.do("Metadata", "New key", "#describing[open]")
    keys.fill("New key", "case")
    keys.fill("Its value", "007")
    keys.press("Enter")
    keys.see("007", ".metadata")
    for face in ours.faces[0][:2]:
        keys.tick(f"Select {face}")
    keys.do("Why?", "Why these faces are together")
    keys.back()
    keys.see("2 selected")
    keys.do("Split off", "Split off 2 faces", ".toasts")
    keys.press("m")
    keys.see("Merge with whom?")
    keys.do("Compare", "Are these one person?")
    keys.do("Merge", "An earlier decision says otherwise")
    keys.do("Decisions", "Each holds in every later run")
    keys.do("Undo", "Undone", ".toasts")
    assert groups(membership(cypher, ours.name)) == groups(ours.homes)

    keys.do("Review", "Question")
    keys.press("n")
    keys.see("That moved", ".toasts")
    keys.do("Spot check", "No spot checks yet")
    keys.do("Start a spot check", "Pair 1 ")
    keys.press("y")
    keys.see("Pair 2 ")
    keys.do("Runs", "threshold 0.75")
    keys.fill("Threshold", "0.99")
    keys.do("Start a run", "Succeeded", "#job")
    keys.do("See who changed", "Split off")
    keys.do("Roll back", "Succeeded", "#job")
    keys.do("Photos", "IMG_0000")
    keys.fill("File name", "0004")
    keys.press("Enter")
    keys.see("IMG_0004", "#items:not(:has(li + li))")
    keys.do("IMG_0004", "Photo with 3 faces")
    keys.do(f"Face {ours.faces[0][4]}", "Nearest faces")
    keys.do("Set aside", "Set aside 1 face", ".toasts")
    keys.do("Cypher", "Queries only read")
    keys.reach("Query")
    keys.press("Control+Enter")
    keys.see("MEMBER_OF", "#results")
    keys.do("Overview", "Named people")
    keys.back()
    keys.see("MEMBER_OF", "#results")
    keys.do("Links", "Same person")
    keys.press("y")
    keys.see("Linked as one person", ".toasts")
    keys.do("Sign out", "Sign in to")


@pytest.mark.parametrize("keys", LONG, indirect=True)
def test_uploading_while_the_session_ends_and_searching(keys, sign_in, deps, name, album, expire, workers):
    sign_in()
    keys.fill("Name of a new collection", name)
    keys.press("Enter")
    keys.see("Choose photos and video")
    put_collection(deps, name, {"model": "dlib"}, actor=ACTOR)
    keys.reach("Files")
    keys.choose_files(album / "0-0.jpg")
    expire(keys.token)
    keys.press("Tab")
    keys.press("Enter")
    sign_in_again(keys)
    keys.see("Unnamed", "#job:not([data-poll])")
    assert read_collection(deps, name).faces == 1

    keys.do("Search", "Who is this?")
    keys.reach("Photo")
    keys.choose_files(album / "0-1.jpg")
    keys.see("Searching with the marked face")
    keys.do("Unnamed", "Appears with")
    keys.do("Report", "IDENTITY REPORT")
    keys.back()
    keys.see("Appears with")
    keys.back()
    keys.see("Searching with the marked face")
