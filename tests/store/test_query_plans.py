"""No query may cost more as the rest of the store grows."""

import inspect
import re

import pytest

from facegraph.store.identity_order import Order, ensure_index
from facegraph.store.queries import CYPHER, DECLARED, load_query

SCAN = re.compile("AllNodesScan|Labels?Scan|AllRelationshipsScan|RelationshipTypes?Scan|IndexScan")
# There is one of these for each store, collection, process, schedule, token or webhook, and never one for each face.
FEW = re.compile(r"\w+:(Store|Collection|Worker|Schedule|Token|Webhook)\b")


def steps(plan):
    yield plan["operatorType"].partition("@")[0], plan["args"].get("Details", "")
    for child in plan.get("children", []):
        yield from steps(child)


def planned(deps, query):
    with deps.graph.session() as session:
        return list(steps(session.run(f"EXPLAIN\n{query}").consume().plan))


def scans(deps, query):
    return [step for step in planned(deps, query) if SCAN.search(step[0]) and not FEW.search(step[1])]


def test_each_query_has_one_declaration_with_its_parameters():
    files = {f"{file.parent.name}/{file.stem}" for file in CYPHER.glob("queries/**/*.cypher")}
    assert files - DECLARED.keys() == {"browse/sorted_identities_beyond", "browse/sorted_identities_tied"}
    for name, function in DECLARED.items():
        used = set(re.findall(r"\$(\w+)", re.sub("//.*", "", load_query(name))))
        assert {"tx", *used} == set(inspect.signature(function).parameters), name


def test_neo4j_plans_every_query_from_an_index(deps, gallery):
    assert len(DECLARED) > 100
    assert {name: found for name in DECLARED if (found := scans(deps, load_query(name)))} == {}
    assert scans(deps, "MATCH (f:Face {camera: 1}) RETURN f"), "the check can fail"


@pytest.mark.parametrize(
    "name",
    [
        "core/member_page",
        "core/member_page_by_walking",
        "faces/face_page",
        "export/faces_in_rows",
        "browse/unnamed_identities",
        "jobs/jobs_before",
        "media/media_page",
        "media/newest_media",
        "media/undated_media",
        "links/link_page",
        "access/audit_after",
        "access/audit_before",
    ],
)
def test_a_page_is_read_in_index_order(deps, gallery, name):
    assert not re.search("Sort|Top", str([operator for operator, _ in planned(deps, load_query(name))]))


def test_a_page_deep_among_ties_reads_no_more_than_itself(deps, cypher, name):
    create = """UNWIND range(1000, 3999) AS n
        CREATE (:Identity {collection: $name, id: toString(n), size: 1 + n / 2000, quality: 0.5})"""
    cypher(create, name=name)
    given = {"collection": name, "id": "2500", "min_size": 1, "limit": 10}
    with deps.graph.session() as session:
        for order, value in (Order("size", True), 2), (Order("size", False), 1), (Order("quality", False), 0.4):
            for query in ("sorted_identities_tied", "sorted_identities_beyond"):
                step = session.run(f"PROFILE\n{order.query(query)}", given, value=value).consume().profile
                while step.get("children"):
                    [step] = step["children"]
                assert step["rows"] <= 11, (order, query)
    cypher("MATCH (i:Identity {collection: $name}) DELETE i", name=name)


@pytest.mark.parametrize("key", ["size", "name", "quality", "modularisation_quality"])
def test_identities_are_read_in_index_order(deps, gallery, key):
    for order in Order(key, True), Order(key, False):
        ensure_index(deps.graph, order)
        for name in ("sorted_identities_tied", "sorted_identities_beyond"):
            *rest, (operator, details) = planned(deps, order.query(name))
            assert (operator, f"Identity(collection, {key}, id)" in details) == ("NodeIndexSeek", True)
            assert not re.search("Sort|Top", str([operator for operator, _ in rest]))
