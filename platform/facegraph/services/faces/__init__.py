"""Faces: adding them, finding them, and changing their metadata.

All the faces of one call are added, or none. Their vectors are synced first, and the graph is the commit point.
"""

from facegraph.services.faces.adding import Added, add_faces, batches_of, grown, import_faces, record_loaded
from facegraph.services.faces.appearances import appearance, moment
from facegraph.services.faces.editing import complete_appearances, edit_face
from facegraph.services.faces.intake import check_face, check_faces, sort_faces, unit_chunks
from facegraph.services.faces.reading import describe_face, face_crop, face_neighbours, find_faces, get_face
from facegraph.services.faces.waiting import await_identities
