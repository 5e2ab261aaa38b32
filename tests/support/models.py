"""Calls a model with records, and gives its columns as rows."""

from credstream.core.model_inputs import AccountInputs, PostInputs, post_columns
from credstream.models.part import PostModel


def score_rows(model, inputs, badges=None):
    """`inputs` are timelines or account views."""
    batch = PostInputs.of(inputs, badges or {}) if isinstance(model, PostModel) else AccountInputs.of(inputs)
    return _rows(model, model.score(batch))


def text_rows(model, posts):
    return _rows(model, model.predict(post_columns(posts)))


def _rows(model, columns):
    return list(zip(*(columns[name].to_pylist() for name in model.columns), strict=True))
