"""Spot checks: a person answers some sampled pairs of faces, and learns how right the identities are.

An answer is no decision. It changes no identity, or the check would spoil what it measures.
"""

from facegraph.services.spot_checks.answering import answer_pairs, list_pairs
from facegraph.services.spot_checks.drawing import start_spot_check
from facegraph.services.spot_checks.results import get_spot_check, list_spot_checks, remove_spot_check
