import pytest

import photo_models
from photo_files import portrait


@pytest.fixture(scope="session", autouse=True)
def _models():
    photo_models.published_folder()


@pytest.fixture
def album(tmp_path):
    """Three photos each of two people."""
    (tmp_path / "album").mkdir()
    for person in range(2):
        for number in range(3):
            portrait(person, number).save(tmp_path / "album" / f"{person}-{number}.jpg", quality=95)
    return tmp_path / "album"
