"""Generated requests, valid and not, against the OpenAPI document."""

import os
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from web import path

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
LAST = [("post", "close"), ("post", "reopen"), ("put", "hold"), ("delete", "hold"), ("delete", "{collection}")]


def turn(operation):
    """Deleting, closing and holding come late, so that the others meet real data that they may change."""
    ending = operation.method.lower(), operation.path.rpartition("/")[2]
    return LAST.index(ending) if ending in LAST else -1, ending[0] == "delete", -len(operation.path)


def real_keys(api, case):
    """Something that exists, by the segment of a path that comes before its id or name."""

    def made(what, **body):
        return api.admin.post(path(case.name, what), json=body).raise_for_status().json().get("id")

    made("network")
    api.admin.put(f"/queries/{case.name}", json={"query": "RETURN 1"}).raise_for_status()
    return {
        "collections": case.name,
        "faces": "f0",
        "identities": case.ids[1],
        "media": "photos%2F1.jpg",
        "runs": case.run,
        "jobs": case.run,
        "cookbook": "unnamed",
        "queries": case.name,
        "decisions": made("decisions", kind="merge", identities=case.ids[2:4]),
        "schedules": made("schedules", cron="@yearly"),
        "spot-checks": made("spot-checks"),
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.long
def test_no_request_gets_a_5xx_or_an_undocumented_answer(api, own_case):
    schema = schemathesis.openapi.from_dict(api.anonymous.get("/openapi.json").json())
    schema.validate()
    operations = sorted((found.ok() for found in schema.get_all_operations()), key=turn)
    known = real_keys(api, own_case)
    headers = {"Authorization": f"Bearer {api.admin.token}"}
    succeeded, failures = set(), {}

    def fuzz(operation, modes, strays):
        @seed(int(os.environ.get("FUZZ_SEED", 0)))
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            suppress_health_check=HealthCheck,
            phases=[Phase.generate],
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in modes]), st.integers(0, strays))
        def attempt(case, stray):
            """The last `stray` keys in the path stay as they were generated, and the others are real."""
            keys = re.findall(r"([\w-]+)/\{(\w+)}", operation.path)
            for kind, key in keys[: max(len(keys) - stray, 0)]:
                if kind in known and key in (case.path_parameters or {}):
                    case.path_parameters[key] = known[kind]
            if not stray and isinstance(case.query, dict):
                case.query.pop("cursor", None)
            response = case.call(base_url=api.url, headers=headers, allow_redirects=False, proxies={"http": ""})
            try:
                case.validate_response(response, checks=CHECKS)
            except FailureGroup as failure:
                failures[operation.label] = failure.message
            if response.status_code < 300:
                succeeded.add(operation.label)

        attempt()

    for operation in operations:
        fuzz(operation, [GenerationMode.POSITIVE], 0)
        fuzz(operation, GenerationMode, 2)
    assert not failures, "\n".join(failures.values())
    assert len(succeeded) > 0.6 * len(operations)
