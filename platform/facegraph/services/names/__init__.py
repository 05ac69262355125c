"""Names: what folders, face regions or a table's column say of who is who, as identities' names and decisions.

What a person has decided or named always wins, and what goes against it is listed.
"""

from facegraph.services.names.columns import column_names
from facegraph.services.names.naming import name_faces, name_from_photos
from facegraph.services.names.report import NamesReport
