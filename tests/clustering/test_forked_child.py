import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("compiled_methods")

# The alarm only ends a child that hangs. Both methods use OpenMP: auto in faiss, once identities are large.
PROGRAM = """
import os, signal
import numpy as np
import facegraph

rng = np.random.default_rng(0)
vectors = rng.normal(size=(30, 128)).repeat(100, axis=0) + rng.normal(scale=0.6, size=(3000, 128))

def labels():
    return [facegraph.cluster(vectors, **how).labels.tolist() for how in ({}, {"method": "k-means", "clusters": 30})]

first = labels()
if not os.fork():
    signal.alarm(120)
    os._exit(labels() != first)
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.slow
def test_a_forked_child_clusters_as_its_parent_did(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert subprocess.run([sys.executable, "-c", PROGRAM]).returncode == 0
