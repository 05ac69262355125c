import pytest

import photo_models
from facegraph.ingest.media import resolve_model
from facegraph.settings import Settings


@pytest.fixture(scope="session")
def sface_model():
    return resolve_model(Settings(models=photo_models.sface_folder()))


@pytest.fixture(scope="session")
def dlib_model():
    return resolve_model(Settings(models=photo_models.dlib_folder()))


@pytest.fixture(scope="session")
def onnx_model():
    return resolve_model(Settings(models=photo_models.arcface_folder()))


@pytest.fixture(params=["sface_model", "dlib_model"])
def model(request):
    return request.getfixturevalue(request.param)
