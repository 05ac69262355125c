"""Every page, as axe-core, a narrow screen and a printer see it."""

import io
import re
from pprint import pformat

import pytest
from axe_playwright_python.sync_playwright import Axe
from pypdf import PdfReader

from browser import overflowing
from facegraph.services.access import create_token
from facegraph.services.core import put_collection
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.jobs import await_job
from facegraph.services.media import upload_media
from facegraph.services.spot_checks import start_spot_check
from platform_data import ACTOR, settled

NO_PAGES = {"ui.static", "ui.session_state", "ui.preview", "ui.export"}
SERIOUS = ("serious", "critical")
LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff-Featherstonehaugh, Anne"


@pytest.fixture
def tour(deps, cypher, site, twins, hold_a_run, name, album):
    """Addresses, each with the labels of any buttons to press there. Any page that is not named gets a plain visit."""
    ours = twins[0]
    ids, faces, url = ours.ids, ours.faces, ours.url
    words = {"name": LONG_NAME, "notes": "Seen on Monday", "metadata": {"case": "007"}}
    edit_identity(deps, ours.name, ids[0], words, actor=ACTOR)
    decide(deps, ours.name, "split", faces=faces[0][:2], actor=ACTOR)
    decide(deps, ours.name, "confirm", identities=[ids[2]], note="Checked", actor=ACTOR)
    settled(cypher, ours.name)
    check, held = start_spot_check(deps, ours.name, pairs=10, actor=ACTOR)["id"], hold_a_run(ours)
    put_collection(deps, name, {"model": "dlib"}, actor=ACTOR)
    files = [("a.jpg", io.BytesIO((album / "0-0.jpg").read_bytes())), ("b.jpg", io.BytesIO(b"Dear Sir"))]
    upload = await_job(deps, upload_media(deps, name, files, actor=ACTOR)["id"])["id"]
    person, other = f"{url}/identities/{ids[0]}", f"/ui/collections/{name}"
    stops = [
        *(f"{person}{tab}" for tab in ("/company", "/timeline", "/history", "/graph", "/report", "?view=photos")),
        f"{person}/history/faces?first=0&last=99",
        (person, "Edit"),
        (person, "Metadata"),
        (person, "Select all shown", "Move to"),
        f"{url}/face?id={faces[2][0]}",
        (f"{url}/face?id={faces[2][0]}", "Reject"),
        f"{url}/media?id={ours.photos[4].sha256}",
        f"{url}/why?first={faces[0][0]}",
        f"{url}/why?first={faces[0][0]}&second={faces[0][3]}",
        f"{url}/search?id={faces[0][0]}",
        f"{url}/search?id=n",
        f"{url}/merge?identity={ids[0]}",
        f"{url}/merge?identity={ids[0]}&identity={ids[1]}",
        *(f"{url}/jobs/{end}" for end in (ours.run, f"{ours.run}/changes", f"{held}/changes")),
        *(f"{url}/spot-checks/{check}{end}" for end in ("", "?results=1")),
        (f"{url}/cypher", "Run"),
        *(f"{other}/{end}" for end in ("upload", "uploads", f"jobs/{upload}")),
        (f"/ui/search?home={ours.name}&identity={ids[3]}", "Search"),
        f"/ui/links?home={ours.name}",
        f"{url}/admin/erase?kind=identity&id={ids[0]}",
        (f"{url}/admin/erase?kind=face&id={faces[4][0]}", "Erase for good"),
        ("/ui/admin/tokens", "Create a token"),
        f"{url}/nowhere",
    ]
    stops = [stop if isinstance(stop, tuple) else (stop,) for stop in stops]
    routes = site.app.url_map.bind("")
    named = {routes.match(stop[0].partition("?")[0])[0] for stop in stops}
    for rule in site.app.url_map.iter_rules():
        if rule.endpoint.startswith("ui.") and "GET" in rule.methods and rule.endpoint not in named | NO_PAGES:
            stops.append((re.sub("<[^>]*>", "unknown", rule.rule.replace("/ui/collections/<collection>", url)),))
    return stops


@pytest.mark.parametrize(
    ("width", "scheme"),
    [(390, "light"), *(pytest.param(1280, one, marks=pytest.mark.long) for one in ("light", "dark"))],
)
def test_axe_finds_nothing_serious_and_nothing_runs_off_the_edge(browse, deps, tour, width, scheme):
    found, axe = {}, Axe()
    with browse("chromium", viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        page.goto("/ui/sign-in")
        page.get_by_label("Token").fill(create_token(deps, "admin", actor=ACTOR)["token"])
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.wait_for_url("**/ui/")
        for url, *buttons in tour:
            page.goto(url)
            for label in buttons:
                page.get_by_role("main").get_by_role("button", name=label).first.click()
                page.wait_for_function("() => !sending && !document.querySelector('[aria-busy]')")
            violations = axe.run(page).response["violations"]
            faults = [(one["id"], one["nodes"][0]["html"][:150]) for one in violations if one["impact"] in SERIOUS]
            if faults := faults + overflowing(page.evaluate):
                found[url, *buttons] = faults
        assert not found, pformat(found)
        page.evaluate("document.querySelector('main').innerHTML = '<button></button><hr width=2000>'")
        assert overflowing(page.evaluate) and "button-name" in axe.run(page).generate_snapshot(), "both can fail"


def test_the_report_prints_as_a_pdf_with_every_face_and_no_controls(browse, signed_in, site, deps, drawn):
    edit_identity(deps, drawn.name, drawn.ids[0], {"name": "Anne Müller"}, actor=ACTOR)
    with browse("chromium") as page:
        cookies = signed_in("reader").cookies.items()
        page.context.add_cookies([{"name": key, "value": value, "url": site.url} for key, value in cookies])
        page.goto(f"{drawn.url}/identities/{drawn.ids[0]}/report")
        sheets = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    text = "".join("".join(sheet.extract_text() for sheet in sheets).split())
    wanted = ["AnneMüller", "31Dec2023,20:00", "alead,notanidenti", *drawn.faces[0], drawn.photos[5].sha256]
    assert [words for words in wanted if words not in text] == []
    assert "Download" not in text and sum(len(sheet.images) for sheet in sheets) >= len(drawn.faces[0])
