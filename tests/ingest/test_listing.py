import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.media.files import is_gone, list_media, path_of, path_text


@pytest.fixture
def tree(tmp_path):
    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()

    return make


def listed(folder, *exclude):
    listing = list_media(folder, exclude)
    return [path.relative_to(folder).as_posix() for path in listing.paths], " ".join(listing.notes)


def test_the_folders_of_programs_are_passed_over_and_named(tree, tmp_path):
    tree("a.jpg", "a.jpg.xmp", "@eaDir/a.jpg/thumb.jpg", "2024/@eaDir/b.jpg", "#RECYCLE/b.jpg", ".dtrash/c.jpg")
    tree("Catalog Previews.lrdata/d.jpg", "My.photoslibrary/originals/e.heic", "My.photoslibrary/resources/e.jpg")
    tree("resources/f.jpg", "g.NEF", "h.CR2", "h.JPG")
    paths, notes = listed(tmp_path)
    assert paths == ["a.jpg", "g.NEF", "h.JPG", "My.photoslibrary/originals/e.heic", "resources/f.jpg"]
    assert all(name in notes for name in ("@eaDir (2 folders)", "#RECYCLE", ".dtrash", ".lrdata", "is read: h.CR2"))
    assert "xmp" not in notes
    assert listed(tmp_path / "#RECYCLE")[0] == ["b.jpg"], "one that is named is read"


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("*.PNG", {"a/shot.png", "b/a/shot.png"}),
        ("b", {"b/a/shot.png", "b/c.jpg"}),
        ("./b/", {"b/a/shot.png", "b/c.jpg"}),
        ("b/*.jpg", {"b/c.jpg"}),
        ("**/a/**", {"a/shot.png", "b/a/shot.png"}),
        ("c.jpg", {"c.jpg", "b/c.jpg"}),
    ],
)
def test_what_is_excluded(tree, tmp_path, glob, left_out):
    tree(*(names := {"c.jpg", "ab.jpg", "a/shot.png", "b/a/shot.png", "b/c.jpg"}))
    paths, notes = listed(tmp_path, glob)
    assert set(paths) == names - left_out and "excluded" in notes
    with pytest.raises(InvalidInput, match=r"(?s)holds no photo.*excluded"):
        list_media(tmp_path, [glob, "*"])


def test_only_a_file_that_is_not_there_is_gone(tree, tmp_path):
    tree(*(names := ("\udcff.jpg", "\\xfe.jpg", "é.jpg")))
    for path in (tmp_path / name for name in names):
        assert path_of(path_text(path)) == path and not is_gone(path_text(path))
    assert is_gone(str(tmp_path / "é.jpg" / "a.jpg")) and is_gone(str(tmp_path / "b.jpg"))
    assert not is_gone("upload:b.jpg")
