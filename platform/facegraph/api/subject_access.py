"""The route that answers a person's request for their data."""

from flask import Response

from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.ui.admin_erasure import person_file

routes = Routes("subject_access")


@routes.get(f"{COLLECTION}/identities/<id>/subject-access", May.DISCLOSE, "*/*", description="application/zip")
def export_person(collection: str, id: str) -> Response:
    """Download all that is held about a person, with the identities that confirmed links lead to"""
    return person_file(collection, id)
