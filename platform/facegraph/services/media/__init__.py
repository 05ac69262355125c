"""Photos and video: taking in files and uploads, their records and previews, and changing the face models."""

from facegraph.services.media.albums import Sieve, album, album_of
from facegraph.services.media.importing import Intake, count_unchanged, may_regain
from facegraph.services.media.models import model_of, prepare_collection
from facegraph.services.media.outcomes import Fate, get_upload, list_uploads
from facegraph.services.media.paths import File, filed_under, living
from facegraph.services.media.reads import get_media, list_media, media_preview
from facegraph.services.media.redetecting import redetect
from facegraph.services.media.reembedding import reembed
from facegraph.services.media.report import MediaReport
from facegraph.services.media.uploads import FOUND_IN_A_FILE, MAX_FILES, upload_media
from facegraph.services.media.versions import paired, versions_of
