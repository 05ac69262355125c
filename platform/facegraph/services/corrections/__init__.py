"""Corrections: the decisions that people make, and the names, notes and metadata that they give.

A decision holds at once and in every later run. identities/kinds.py says what each kind does.
"""

from facegraph.services.corrections.deciding import decide, decide_within, undo, undo_within
from facegraph.services.corrections.log import FACES_SHOWN, get_decision, list_decisions, outcome
from facegraph.services.corrections.naming import clean_text, edit_identity, edit_within, take_back
