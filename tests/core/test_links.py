"""The addresses here are made up."""

import pytest

from credstream.core.links import canonical

VIDEO = "https://youtube.com/watch?v=aaaaaaaaaa1"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("HTTP://WWW.Example.org:80/News/", "https://example.org/News"),
        ("example.org", "https://example.org"),
        ("example.org:8080/a", "https://example.org:8080/a"),
        ("https://example.org/a?utm_source=x&id=7&fbclid=abc", "https://example.org/a?id=7"),
        ("https://example.org/a/?utm_medium=x&amp;utm_term=y#.VK3a.twitter", "https://example.org/a"),
        ("https://example.org/a#xtor=RSS-1", "https://example.org/a"),
        ("https://example.org/#/page?ref=2", "https://example.org#/page?ref=2"),
        ("https://example.org/a#results", "https://example.org/a"),
        ("https://example.org/file/a#k3YxQ9z", "https://example.org/file/a#k3YxQ9z"),
        ("https://youtu.be/aaaaaaaaaa1?si=Zx81", VIDEO),
        ("https://m.youtube.com/watch?app=desktop&v=aaaaaaaaaa1&t=12", VIDEO),
        ("https://www.youtube.com/shorts/aaaaaaaaaa1", VIDEO),
        ("https://www.youtube-nocookie.com/embed/aaaaaaaaaa1", VIDEO),
        ("https://youtube.com/playlist?list=made_up", "https://youtube.com/playlist?list=made_up"),
        ("https://amp.example.org/news/a/amp/?amp=1", "https://example.org/news/a"),
        ("https://www.google.com/amp/s/www.example.org/a.amp.html", "https://example.org/a.html"),
        ("https://l.facebook.com/l.php?u=https%3A%2F%2Fm.example.org%2Fa&h=1", "https://example.org/a"),
        ("https://example.org/caf%c3%a9%2Fb", "https://example.org/café%2Fb"),
        ("https://m.me/amp", "https://m.me/amp"),
        ("https://example.org/?s=tea&cmpany=2", "https://example.org?cmpany=2&s=tea"),
        ("https://mobile.twitter.com/made_up/status/1?s=20&t=abc", "https://x.com/i/status/1"),
        ("mailto:Nobody@example.org", "mailto:Nobody@example.org"),
        ("at://did:plc:madeup/", "at://did:plc:madeup/"),
        ("", ""),
    ],
)
def test_spellings_of_a_page_are_folded(given, expected):
    assert canonical(given) == expected
    assert canonical(expected) == expected
