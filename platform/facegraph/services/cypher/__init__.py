"""Cypher: an analyst's own query, which may only read, within limits, and is audited."""

from facegraph.services.cypher.files import FORMS, check_result_file, write_result
from facegraph.services.cypher.running import run_guarded, run_query, without_vectors
