"""The base classes of the data types, which decide how each is encoded."""

from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Struct, structs

T = TypeVar("T")


class Value(Struct, omit_defaults=True, gc=False):
    """Encoded as an object, without its defaults. It holds no cycles, so the garbage collector skips it."""


class Positional(Struct, array_like=True, gc=False):
    """Encoded as an array, because field names would be half the bytes of a post, an account or a score.

    The order of the fields is therefore part of the stored format. Add a field at the end, with a default.
    """


@cache
def with_names(annotation: Any) -> Any:
    """A variant of this type in which every `Positional` is encoded as an object, with its fields' names.

    MongoDB's documents have names, and so had everything in format 1.
    """
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return reduce(or_, map(with_names, arguments))
    if origin in (list, dict):
        return origin[tuple(map(with_names, arguments))]
    if not (isinstance(annotation, type) and issubclass(annotation, Struct)):
        return annotation
    config = annotation.__struct_config__
    if config.array_like and not issubclass(annotation, Positional):
        return annotation
    fields = [(each.name, with_names(each.type), default_of(each)) for each in structs.fields(annotation)]
    return msgspec.defstruct(
        annotation.__name__, fields, tag=config.tag, kw_only=True, omit_defaults=True, gc=False
    )


def converted(value: object, target: type[T]) -> T:
    """Turns a value into its variant from `with_names`, or back."""
    return msgspec.convert(value, target, from_attributes=True)


def default_of(field: structs.FieldInfo) -> Any:
    has_factory = field.default_factory is not msgspec.NODEFAULT
    return msgspec.field(default_factory=field.default_factory) if has_factory else field.default
