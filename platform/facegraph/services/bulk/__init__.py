"""Bulk calls: many decisions and names as one step that one undo takes back, and many erasures at once."""

from facegraph.services.bulk.correcting import correct_in_bulk, undo_bulk
from facegraph.services.bulk.erasing import erase_in_bulk
