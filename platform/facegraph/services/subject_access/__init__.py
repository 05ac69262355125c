"""A person's own requests: a copy of all that is held about them, and an erasure with a preview and a receipt."""

from facegraph.services.subject_access.exporting import export_person
from facegraph.services.subject_access.receipts import KINDS, erase_as_previewed, get_receipt, preview_erasure
