import pytest
from threadpoolctl import threadpool_limits

from tests.made_up.account_archive import replayed


@pytest.fixture(autouse=True, scope="module")
def _one_blas_thread():
    """On matrices this small, more threads only spin, and take the cores of other tests."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """The path of a store with 800 made-up accounts. Tests share it, so none may change it."""
    return replayed(tmp_path_factory.mktemp("accounts"), accounts=800)
