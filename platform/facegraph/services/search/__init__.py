"""Search: the identities that an embedding, a stored face or a photo is likely to be. The probe is never kept."""

from facegraph.services.search.finding import DEFAULT_RESULTS, LEAD, comparable, search_embedding, search_face
from facegraph.services.search.photos import search_photo
