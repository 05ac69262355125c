"""The routes are tried on the ten people of `gallery`, in place of the five of the common `case`."""

import pytest


@pytest.fixture(scope="session")
def case(gallery):
    """Shared, so for reading only."""
    return gallery


@pytest.fixture
def own_case(own_gallery):
    return own_gallery
