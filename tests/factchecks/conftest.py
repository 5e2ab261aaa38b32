import pytest

from .made_up import write_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoder"), seed=0))


@pytest.fixture(scope="session")
def other_encoder(tmp_path_factory):
    return str(write_encoder(tmp_path_factory.mktemp("encoder"), seed=1))
