"""A Result that an earlier version pickled still loads. A pickle names its class by module, so that must not move."""

import pickle
from dataclasses import fields
from pathlib import Path

import pytest

import facegraph

# Written by that commit: `components` on made-up faces of three people, who have four, three and one.
PICKLE = Path(__file__).with_name("result-a844471.pickle")


def test_an_earlier_result_loads_whole_and_can_be_scored():
    result = pickle.loads(PICKLE.read_bytes())
    assert type(result) is facegraph.Result
    assert [field.name for field in fields(result) if not hasattr(result, field.name)] == []
    assert result.labels.tolist() == [0, 0, 0, 0, 1, 1, 1, 2]
    assert result.confidence == pytest.approx([1] * 8, abs=1e-4)
    assert result.quality == pytest.approx([0.09] * 3, abs=1e-4)
    assert result.measures["distinct_size"].tolist() == [1, 1, 1]
    assert result.threshold == pytest.approx(0.528775)
    assert "too few distinct faces" in result.warnings[0]
    assert facegraph.evaluate(result, list("aaaabbbc"))["pairwise_f"] == 1
