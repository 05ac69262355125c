import json
import subprocess
import sys

import numpy as np
import pytest

from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.confidence import confidence
from facegraph.neighbours import find_neighbours
from facegraph.vectors import unit_rows
from shared_data import people


def graph_of(vectors):
    return find_neighbours(unit_rows(vectors), 50)


@pytest.mark.parametrize("model", [None, "dlib"])
@pytest.mark.parametrize("n", [0, 1, 2, 3, 60])
def test_any_size_gives_a_calibration_that_survives_json(n, model):
    calibration = calibrate(graph_of(people([6] * 10, 64)[0][:n]), model)
    assert -1 < calibration.strangers < min(calibration.threshold, calibration.match)
    assert max(calibration.threshold, calibration.match) < 1
    assert Calibration.from_dict(json.loads(json.dumps(calibration.to_dict(), allow_nan=False))) == calibration
    assert f"{calibration.threshold:.3f}" in calibration.describe()
    assert calibration.probability([calibration.strangers, calibration.match, 1]) == pytest.approx(
        [0, 0.5, 1], abs=0.02
    )


@pytest.mark.parametrize("offset", [0, 2])
def test_thresholds_fall_between_strangers_and_one_person(offset):
    vectors, truth = people([10] * 20, 128)
    graph = graph_of(vectors + offset / np.sqrt(128))
    cosines, same = graph.vectors @ graph.vectors.T, truth[:, None] == truth
    calibration = calibrate(graph)
    assert cosines[~same].max() < calibration.threshold < cosines[same].min()
    assert cosines[~same].max() < calibration.match < cosines[same].min()
    assert calibration.strangers == pytest.approx(np.median(cosines[~same]), abs=0.01)
    assert calibration.same_person == pytest.approx(np.median(cosines[same]), abs=0.01)
    assert calibration.warning is None


@pytest.mark.parametrize("sizes", [[2, 2, 1], [200], [200, 1, 1]])
def test_warns_when_the_faces_cannot_decide_unless_the_model_is_known(sizes):
    graph = graph_of(people(sizes, 128)[0])
    assert "--model" in calibrate(graph).warning
    assert "--model" in calibrate(graph, "my-own").warning
    assert calibrate(graph, "arcface:0123456789ab").warning is None


def test_reading_a_stored_calibration_loads_no_compiler():
    code = "import sys, facegraph.clustering.calibration; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_confidence_singles_out_a_misplaced_face():
    vectors, labels = people([10] * 8 + [1, 1], 128)
    labels[0], labels[-1] = 1, -1
    graph = graph_of(vectors)
    stated = confidence(graph, labels * np.where(labels > 0, 1000, 1), calibrate(graph))
    assert stated[0] < 0.2
    assert stated[1:80].min() > 0.8
    assert stated[80:].tolist() == [1, 0]


@pytest.mark.parametrize("n", [0, 1, 2, 70])
def test_confidence_in_copies_of_one_face(n):
    graph = graph_of(np.ones((n, 16)))
    stated = confidence(graph, np.zeros(n, np.int64), calibrate(graph))
    assert stated.shape == (n,)
    assert ((stated > 0.9) & (stated <= 1)).all()
