import unicodedata

import numpy as np
import pytest

from facegraph.errors import InvalidInput
from facegraph.ingest.labels import read_clustering, read_truth
from facegraph.ingest.read import read_faces

IDS = ["007", "José", "c", "d"]
KEYED = "id,label\nd,Ann\nJosé,Bob\n007,Ann\n"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return tmp_path / "list.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "5\n7\n-1\n5\n",
        "5\n7\n\n5",
        "\ufeffLabel\r\n5.0\r\n7.0\r\nNaN\r\n5\r\n\r\n",
        'Smith, John\nLee\n\n"Smith, John"\n',
        KEYED,
        KEYED.removeprefix("id,label\n"),
        unicodedata.normalize("NFD", KEYED),
        "Truth for case 7;\n\n" + KEYED.replace(",", ";").replace("id;label", "Face ID ; Person"),
        ",id,label\n0,d,Ann\n1,José,person\n2,007,Ann\n",
    ],
)
def test_labels_as_people_save_them(file, text):
    assert read_truth(file(text), IDS).tolist() == [0, 1, -1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n2\n3\n", "3 labels for 4 faces"),
        ("My labels\n1\n2\n3\n4\n", "'My labels' is a title"),
        (KEYED.replace("007", "7"), "'7' where the faces have '007'"),
        (KEYED + "d,Bob\n", "two labels"),
        (KEYED + "c,ann\n", "differ only in case"),
        (KEYED + "c,#REF!\n", "spreadsheet error"),
        (KEYED + ",Cy\n", "no id"),
        ("id,label\nx,1\n", "No id"),
        ("w,1\nx,1\ny,2\nz,2\n", "several columns"),
    ],
)
def test_doubtful_labels_are_refused(file, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_truth(file(text), IDS)


@pytest.fixture
def array(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(4, 8)))
    return tmp_path / "a.npy"


@pytest.mark.parametrize(
    "text", ["007\nJosé\nc\nd", "\ufeffID\r\n007\r\n José \r\n\r\nc\r\nd\r\n", "n;Id\n1;007\n2;José\n3;c\n4;d\n"]
)
def test_id_lists_as_people_save_them(file, array, text):
    assert read_faces(array, ids=file(text)).ids == IDS


@pytest.mark.parametrize(("text", "cause"), [("a\nb\nc\n", "3 ids for 4 faces"), ("a\nb\na\nd\n", "duplicate")])
def test_doubtful_id_lists_are_refused(file, array, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_faces(array, ids=file(text))


def test_a_clustering_that_went_through_a_spreadsheet(file):
    text = "\ufeffFace ID;Identity ID;media\r\n007 ;1;a.jpg\r\n'=b;;b.jpg\r\n"
    assert read_clustering(file(text)) == (["007", "=b"], ["1", ""], {"media": ["a.jpg", "b.jpg"]})


def test_an_id_with_another_kind_of_space_does_not_silently_lose_its_label(file):
    with pytest.raises(InvalidInput, match="where the faces have 'a b'"):
        read_truth(file("id,label\na\N{NO-BREAK SPACE}b,Ann\nc,Ann\n"), ["a b", "c"])
