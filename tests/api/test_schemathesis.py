"""Generated requests, valid and not, against the OpenAPI document."""

import os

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

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.long
def test_no_request_gets_a_5xx_or_an_undocumented_answer(api, own_case):
    schema = schemathesis.openapi.from_dict(api.anonymous.get("/openapi.json").json())
    schema.validate()
    operations = [found.ok() for found in schema.get_all_operations()]
    # Erasures come last, and the collection's after the rest, so that the others meet real data.
    operations.sort(key=lambda one: (one.method.upper() == "DELETE", -len(one.path)))
    known = {"faces": "f0", "identities": own_case.ids[1], "media": "photos%2F1.jpg", "runs": own_case.run}
    headers = {"Authorization": f"Bearer {api.admin.token}"}
    succeeded, failures = set(), {}

    def fuzz(operation):
        @seed(int(os.environ.get("FUZZ_SEED", 0)))
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            suppress_health_check=HealthCheck,
            phases=[Phase.generate],
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.integers(0, 3))
        def attempt(case, unknown):
            given_path = case.path_parameters or {}
            if "collection" in given_path and unknown < 3:
                given_path["collection"] = own_case.name
            if "id" in given_path and unknown < 2:
                given_path["id"] = known.get(operation.path.split("/{id}")[0].rpartition("/")[2], own_case.run)
            if unknown == 0 and isinstance(case.query, dict):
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
        fuzz(operation)
    assert not failures, "\n".join(failures.values())
    assert len(succeeded) > len(operations) / 2
