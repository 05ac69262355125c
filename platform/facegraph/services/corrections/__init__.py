"""Corrections: the decisions that people make, and the names and notes that they give.

A decision holds at once and in every later run. identities/kinds.py says what each kind does.
"""

from facegraph.services.corrections.deciding import decide, undo
from facegraph.services.corrections.log import FACES_SHOWN, get_decision, list_decisions, outcome
from facegraph.services.corrections.naming import edit_identity
