import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def _one_blas_thread():
    """On matrices this small, more threads only spin, and take the cores of other tests."""
    with threadpool_limits(1):
        yield
