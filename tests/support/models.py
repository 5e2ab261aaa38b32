"""Calls a model with records, and gives its columns as rows."""

from credstream.core.model_inputs import AccountInputs, PostInputs, post_columns
from credstream.core.post import Content, Profile
from credstream.core.records import Account, StoredPost, Totals
from credstream.core.scores import AccountView
from credstream.models.part import PostModel


def score_rows(model, inputs, badges=None):
    """`inputs` are timelines or account views."""
    batch = PostInputs.of(inputs, badges or {}) if isinstance(model, PostModel) else AccountInputs.of(inputs)
    return _rows(model, model.score(batch))


def text_rows(model, posts):
    return _rows(model, model.predict(post_columns(posts)))


def _rows(model, columns):
    return list(zip(*(columns[name].to_pylist() for name in model.columns), strict=True))


def view(*texts, **counts):
    """A made-up account with these posts and profile counts."""
    account = Account("1", profile=Profile(0, **counts), totals=Totals(len(texts), len(texts)))
    return AccountView(
        account, [StoredPost(str(n), "1", content=Content(text)) for n, text in enumerate(texts)]
    )
