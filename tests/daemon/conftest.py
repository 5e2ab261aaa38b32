import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The default store and settings file are in the working folder."""
    monkeypatch.chdir(tmp_path)
