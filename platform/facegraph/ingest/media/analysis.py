"""From one photo or video to its faces."""

import io
import math
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import file_sha256
from facegraph.ingest.media.finder import FaceFinder, Sighting, finder_for
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.photo import Photo, Picture, jpeg, read_photo
from facegraph.ingest.media.results import Box, Embedding, FoundFace, MediaResult
from facegraph.ingest.media.tags import tagged_time
from facegraph.ingest.media.tracks import Track, Tracker, moments

if TYPE_CHECKING:
    from facegraph.ingest.media.video import Video

PREVIEW_SIDE = 1024


def analyse(path: Path | str, model: ModelSpec, *, crops: bool = True) -> MediaResult:
    """The faces in one file, whose kind is judged by its content. A bad file gives a result with an `error`.

    Without `crops` there is no preview either. Any thread may call this.
    """
    finder = finder_for(model)
    result = MediaResult(Path(path), sha256="")
    try:
        with _open(result.path) as file:
            result = replace(result, sha256=file_sha256(path))
            if not file.read(1):
                raise InvalidInput("The file is empty. Copy it again from its source.")
            if photo := read_photo(file, finder.detector.reduction):
                return _analyse_photo(result, photo, finder, crops)
            with _open_video(file) as video:
                result = replace(result, kind="video")
                return _analyse_video(result, video, finder, crops)
    except InvalidInput as error:
        return replace(result, error=str(error))
    except Exception as error:  # decoders raise all sorts for a damaged file, and the other files must go on
        return replace(result, error=f"The file could not be decoded ({error!r}). Convert it to JPEG or MP4.")


def faces_in_photo(file: IO[bytes], model: ModelSpec) -> list[FoundFace]:
    finder = finder_for(model)
    photo = read_photo(file, finder.detector.reduction)
    if photo is None:
        raise InvalidInput("This is not a photo in a known format. Send a JPEG, PNG, WebP, TIFF, BMP or HEIC file.")
    return [_face("", sighting, False) for sighting in finder.find(photo)]


def embed_crop(crop: bytes, model: ModelSpec) -> Embedding:
    photo = read_photo(io.BytesIO(crop))
    if photo is None:
        raise InvalidInput("The stored crop is not a picture. Import its photo again.")
    finder = finder_for(model)
    return finder.embed(finder.detector.in_crop(photo.image))


def embed_box(path: Path | str, box: Box, time: float | None, model: ModelSpec) -> Embedding:
    finder = finder_for(model)
    with _open(Path(path)) as file:
        picture: Picture | None = read_photo(file, finder.detector.reduction)
        if picture is None:
            with _open_video(file) as video:
                picture = Picture(video.frame_at(time or 0))
        (left, top, right, bottom), (width, height) = box, picture.size
        if not (0 <= left < right <= width and 0 <= top < bottom <= height):
            remedy = "Check that it is the file that was imported."
            raise InvalidInput(f"The box {box} does not lie within {path}. {remedy}")
        return finder.embed(finder.detector.in_box(picture, box))


def _open_video(file: IO[bytes]) -> AbstractContextManager["Video"]:
    from facegraph.ingest.media.video import open_video  # slow to import, and photos do without it

    return open_video(file)


def _open(path: Path) -> IO[bytes]:
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise InvalidInput("This is not a regular file. Name a photo or video.")
        return path.open("rb")
    except OSError as error:
        raise InvalidInput(f"The file cannot be read: {error.strerror}. Check its path and permissions.") from error


def _analyse_photo(result: MediaResult, photo: Photo, finder: FaceFinder, crops: bool) -> MediaResult:
    faces = [_face(result.sha256, sighting, crops) for sighting in finder.find(photo)]
    tagged, notes = tagged_time(photo.opened, result.path)
    result = replace(_pictured(result, photo, crops), faces=faces, notes=notes)
    return replace(result, taken_at=photo.taken_at or tagged, location=photo.location)


def _analyse_video(result: MediaResult, video: "Video", finder: FaceFinder, crops: bool) -> MediaResult:
    def track_face(track: Track) -> tuple[tuple[float, float], FoundFace]:
        face = _face(result.sha256, track.best, crops, track.best_time)
        return (track.start, track.end), replace(face, embedding=track.embedding)

    tracker = Tracker(finder.model.same_person)
    tracks: list[tuple[tuple[float, float], FoundFace]] = []
    most_faces = -1
    for time, image in video.samples():
        sightings = finder.find(picture := Picture(image), frame=True)
        tracks += map(track_face, tracker.see(time, sightings))
        if len(sightings) > most_faces:
            most_faces, result = len(sightings), _pictured(result, picture, crops)
    tracks += map(track_face, tracker.close())
    tracks.sort(key=lambda track: (track[0][0], track[1].box))
    faces = [
        replace(face, start_time=start, end_time=end, moment=moment)
        for ((start, end), face), moment in zip(tracks, moments([span for span, _ in tracks]), strict=True)
    ]
    return replace(result, faces=faces, taken_at=video.taken_at, location=video.location)


def _face(sha256: str, sighting: Sighting, crops: bool, time: float | None = None) -> FoundFace:
    parts = [sha256[:24], *sighting.box] + ([] if time is None else [f"t{round(time * 1000)}"])
    crop = jpeg(sighting.crop, quality=90) if crops else None
    face_id = "-".join(map(str, parts))
    return FoundFace(face_id, sighting.embedding, sighting.box, sighting.why, crop, time, quality=sighting.quality)


def _pictured(result: MediaResult, picture: Picture, preview: bool) -> MediaResult:
    result = replace(result, width=picture.size[0], height=picture.size[1])
    if not preview:
        return result
    reduction = max(max(picture.size) / PREVIEW_SIDE, 1)
    whole = math.ceil(reduction)  # a whole factor is several times quicker, and often near enough
    return replace(result, preview=jpeg(picture.reduced(whole if whole < 1.1 * reduction else reduction), quality=80))
