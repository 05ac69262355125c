"""From a folder to identities, with default settings."""

import os
import shutil
from pathlib import Path

import psutil
import pytest
from PIL import Image, ImageFilter
from sklearn.metrics.cluster import pair_confusion_matrix

from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options
from facegraph.errors import InvalidInput
from facegraph.ingest.media import analyse_many, list_media
from facegraph.ingest.media.folder import read_media
from facegraph.neighbours import find_neighbours
from facegraph.progress import silent
from facegraph.vectors import unit_rows
from photo_files import portrait, write_clip
from shared_data import shared


def clustered(path, model):
    faces = read_media(path, model, silent)
    graph = find_neighbours(unit_rows(faces.embeddings), 50)
    return faces, cluster_with_evidence(graph, Options(model=faces.model), weak=faces.weak, photo=faces.photo).labels


def folder_of(pattern, folder):
    for path in shared("photos").glob(pattern):
        shutil.copy(path, folder)
    return folder


@pytest.mark.long
def test_the_centre_faces_of_lfw_are_found_and_clustered(sface_model):
    faces, labels = clustered(shared("photos/lfw"), sface_model)
    centre = {
        Path(face["media"]): label
        for face, label in zip(faces.metadata, labels, strict=True)
        if face["left"] < 125 < face["right"] and face["top"] < 125 < face["bottom"]
    }
    (_, wrong), (missed, right) = pair_confusion_matrix([path.parent.name for path in centre], list(centre.values()))
    assert len(centre) >= 505
    assert 2 * right / (2 * right + wrong + missed) >= 0.99


def test_the_group_photos_hold_strangers(tmp_path, model):
    faces, labels = clustered(folder_of("groups/200*", tmp_path), model)
    assert (29 if model.detector == "yunet" else 26) <= len(faces.ids) <= 29
    assert len(set(labels)) == len(labels)
    # YuNet also finds the portrait on a newspaper there, which lies on its side.
    dogs = read_media(shared("photos/groups/dogs.jpg"), model, silent)
    assert (~dogs.weak).sum() <= 1 and len(dogs.ids) <= 1 + (model.detector == "yunet")


def test_the_collage_holds_four_people(model):
    faces, labels = clustered(shared("photos/groups/bald_guys.jpg"), model)
    assert (len(faces.ids), len(set(labels))) == (24, 4)


def test_the_hopper_files_are_one_person(model):
    faces, labels = clustered(shared("photos/formats"), model)
    assert labels.tolist() == [0] * 15
    assert faces.skipped == []  # truncated_jpeg.jpg lacks only the last byte of its end marker


def test_a_clip_of_three_people_gives_three_at_the_right_times(tmp_path, model):
    cast = [0, 0, 1, 1, 2, 2, 0]
    write_clip(tmp_path / "a.mp4", [portrait(person, second % 4) for second, person in enumerate(cast)])
    write_clip(tmp_path / "b.mp4", [portrait(1, 0)])
    faces, labels = clustered(tmp_path, model)
    tracks = list(zip(faces.metadata, labels.tolist(), strict=True))
    for second, person in enumerate(cast):
        assert [label for t, label in tracks[:-1] if t["start_time"] <= second + 0.5 <= t["end_time"]] == [person]
    assert tracks[-1][1] == 1


def test_blurred_strangers_are_not_joined(tmp_path, dlib_model):
    for person in range(12):
        portrait(person).save(tmp_path / f"{person}-sharp.png")
        portrait(person, 1).filter(ImageFilter.GaussianBlur(4)).save(tmp_path / f"{person}-blurred.png")
    faces, labels = clustered(tmp_path, dlib_model)
    people = [Path(face["media"]).name.split("-")[0] for face in faces.metadata]
    assert faces.weak.tolist() == ["blurred" in face["media"].rpartition("-")[2] for face in faces.metadata]
    assert faces.weak.sum() >= 6
    assert len(set(zip(labels, people, strict=True))) == len(set(labels))


def test_bad_files_are_listed_and_copies_read_once(tmp_path, sface_model):
    for name in ("a.jpg", "копия.JPG", os.fsdecode(b"caf\xe9.jpg")):
        shutil.copy(shared("photos/formats/hopper.jpg"), tmp_path / name)
    Image.new("RGB", (1, 1)).save(tmp_path / "dot.png")
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "notes.txt").touch()
    (tmp_path / "gone.jpg").symlink_to(tmp_path / "nowhere")
    portrait(0).save(tmp_path / "recovered", "JPEG")
    faces = read_media(tmp_path, sface_model, silent)
    assert len(faces.ids) == 2
    assert faces.notes[-1].endswith("not a photo's or a video's: notes.txt.")
    assert [Path(line.split(": ")[0]).name for line in faces.skipped] == ["empty.jpg", "gone.jpg"]
    assert {"Files without a face: 1.", "Copies of another file, read once: 2."} <= set(faces.notes)
    with pytest.raises(InvalidInput, match="is empty"):
        read_media(tmp_path / "empty.jpg", sface_model, silent)


def test_a_folder_that_cannot_be_read_is_listed_while_the_rest_go_on(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions would not stop root
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    (tmp_path / "locked").mkdir()
    (tmp_path / "a.jpg").touch()
    monkeypatch.setattr(os, "scandir", scandir)
    listing = list_media(tmp_path)
    assert listing.paths == [tmp_path / "a.jpg"]
    assert "locked: It cannot be read: Permission denied" in listing.skipped[0]


def test_the_work_can_be_stopped_in_the_middle_of_a_file(sface_model):
    reports = []

    def progress(done):
        reports.append(done)
        if len(reports) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        next(analyse_many([shared("photos/video/one-by-one.mp4")], sface_model, progress=progress))
    assert reports == [0, 0]


def test_a_killed_decoder_loses_no_file(sface_model):
    paths = sorted(shared("photos/formats").glob("hopper*"))
    results = analyse_many(paths, sface_model, workers=1)
    first = next(results)
    (worker,) = (child for child in psutil.Process().children() if "LokyProcess" in str(child.cmdline()))
    worker.kill()
    assert [(result.path, len(result.faces)) for result in (first, *results)] == [(path, 1) for path in paths]
