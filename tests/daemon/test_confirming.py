"""The question that comes before a removal."""

import io

import pytest

from credstream.core.errors import CredstreamError
from credstream.daemon.cli.confirming import confirm_removal


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("answer", ["n\n", "\n"])
def test_a_terminal_is_asked_and_only_yes_goes_ahead(monkeypatch, capsys, answer):
    monkeypatch.setattr("sys.stdin", Terminal(answer + "y\n"))
    with pytest.raises(CredstreamError, match="Nothing was changed"):
        confirm_removal("12 posts would be deleted", yes=False)
    assert "12 posts would be deleted. Go ahead?" in capsys.readouterr().err
    confirm_removal("12 posts would be deleted", yes=False)


def test_a_pipe_cannot_agree(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    with pytest.raises(CredstreamError, match=r"12 posts would be deleted.*--yes"):
        confirm_removal("12 posts would be deleted", yes=False)
    confirm_removal("12 posts would be deleted", yes=True)
