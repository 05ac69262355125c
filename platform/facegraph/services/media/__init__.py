"""Photos and video: importing and uploading them, their records and previews, and changing the face model."""

from facegraph.services.media.importing import import_media
from facegraph.services.media.models import model_of
from facegraph.services.media.reads import get_media, media_preview
from facegraph.services.media.reembedding import reembed
from facegraph.services.media.uploads import MAX_FILES, upload_media
