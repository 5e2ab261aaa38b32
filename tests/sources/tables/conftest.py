import pytest

from credstream.core.items import ParsedPost
from credstream.sources.archives import Archives, TableSettings


class Reading:
    """All that reading one file gave."""

    def __init__(self, path, **settings):
        shown = []
        archives = Archives([path], TableSettings(**settings), shown.append)
        self.entries = list(archives)
        self.items = [entry.item for entry in self.entries]
        self.posts = [item.post for item in self.items if isinstance(item, ParsedPost)]
        self.reasons = [item.reason for item in self.items if not isinstance(item, ParsedPost)]
        self.shown, self.losses = "\n".join(shown), "\n".join(archives.report.losses())
        self.refusal = "\n".join(archives.unusable)


@pytest.fixture
def read(tmp_path):
    """Takes the bytes of a file, or its path."""

    def read(content, **settings):
        if isinstance(content, bytes):
            (tmp_path / "table").write_bytes(content)
            content = tmp_path / "table"
        return Reading(content, **settings)

    return read
