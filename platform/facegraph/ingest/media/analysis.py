"""From one photo or video to its faces."""

import io
from dataclasses import replace
from pathlib import Path
from typing import IO

from PIL import Image

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import file_sha256
from facegraph.ingest.media.finder import FaceFinder, Sighting, cut_out, finder_for
from facegraph.ingest.media.models import ModelSpec
from facegraph.ingest.media.photo import Photo, jpeg, read_photo
from facegraph.ingest.media.results import Box, Embedding, FoundFace, MediaResult
from facegraph.ingest.media.tracks import Track, Tracker, moments
from facegraph.ingest.media.video import Video, open_video

PREVIEW_SIDE = 1024
_FRAMES_PER_PHOTO = 3  # the detector spends as much on this many of a video's frames as on one photo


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
            if photo := read_photo(file):
                return _analyse_photo(result, photo, finder, crops)
            with open_video(file) as video:
                result = replace(result, kind="video")
                return _analyse_video(result, video, finder, crops)
    except InvalidInput as error:
        return replace(result, error=str(error))
    except Exception as error:  # decoders raise all sorts for a damaged file, and the other files must go on
        return replace(result, error=f"The file could not be decoded ({error!r}). Convert it to JPEG or MP4.")


def faces_in_photo(file: IO[bytes], model: ModelSpec) -> list[FoundFace]:
    photo = read_photo(file)
    if photo is None:
        raise InvalidInput("This is not a photo in a known format. Send a JPEG, PNG, WebP, TIFF, BMP or HEIC file.")
    return [_face("", sighting, False) for sighting in finder_for(model).find(photo.image, model.detector_pixels)]


def embed_crop(crop: bytes, model: ModelSpec) -> Embedding:
    photo = read_photo(io.BytesIO(crop))
    if photo is None:
        raise InvalidInput("The stored crop is not a picture. Import its photo again.")
    return finder_for(model).embed(photo.image)


def embed_box(path: Path | str, box: Box, time: float | None, model: ModelSpec) -> Embedding:
    with _open(Path(path)) as file:
        if photo := read_photo(file):
            image = photo.image
        else:
            with open_video(file) as video:
                image = video.frame_at(time or 0)
    left, top, right, bottom = box
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        raise InvalidInput(f"The box {box} does not lie within {path}. Check that it is the file that was imported.")
    # The detector's boxes are square, but were cut off at the picture's edge.
    side = max(right - left, bottom - top)
    left, top = left or right - side, top or bottom - side
    return finder_for(model).embed(cut_out(image, (left, top, left + side, top + side)))


def _open(path: Path) -> IO[bytes]:
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise InvalidInput("This is not a regular file. Name a photo or video.")
        return path.open("rb")
    except OSError as error:
        raise InvalidInput(f"The file cannot be read: {error.strerror}. Check its path and permissions.") from error


def _analyse_photo(result: MediaResult, photo: Photo, finder: FaceFinder, crops: bool) -> MediaResult:
    faces = [
        _face(result.sha256, sighting, crops) for sighting in finder.find(photo.image, finder.model.detector_pixels)
    ]
    return replace(_pictured(result, photo.image, crops), faces=faces, taken_at=photo.taken_at, location=photo.location)


def _analyse_video(result: MediaResult, video: Video, finder: FaceFinder, crops: bool) -> MediaResult:
    def track_face(track: Track) -> tuple[tuple[float, float], FoundFace]:
        face = _face(result.sha256, track.best, crops, track.best_time)
        return (track.start, track.end), replace(face, embedding=track.embedding)

    tracker = Tracker(finder.recogniser.same_person)
    tracks: list[tuple[tuple[float, float], FoundFace]] = []
    most_faces = -1
    for time, image in video.samples():
        sightings = finder.find(image, finder.model.detector_pixels // _FRAMES_PER_PHOTO)
        tracks += map(track_face, tracker.see(time, sightings))
        if len(sightings) > most_faces:
            most_faces, result = len(sightings), _pictured(result, image, crops)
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
    return FoundFace("-".join(map(str, parts)), sighting.embedding, sighting.box, sighting.why, crop, time)


def _pictured(result: MediaResult, image: Image.Image, preview: bool) -> MediaResult:
    result = replace(result, width=image.width, height=image.height)
    if not preview:
        return result
    scale = min(PREVIEW_SIDE / max(image.size), 1)
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    return replace(result, preview=jpeg(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1), quality=80))
