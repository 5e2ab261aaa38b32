"""The interface of a serving class, which is constructed from a `Part` and scores batches.

A model returns its columns, each with a value for every input, and accepts an empty batch. A value must not
depend on the other inputs of its batch.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

import pyarrow as pa

from ..core.model_inputs import AccountInputs, PostInputs

In = TypeVar("In", PostInputs, AccountInputs)


class Model(ABC, Generic[In]):
    columns: ClassVar[tuple[str, ...]]
    """The fields of `PostScores` or `AccountScores` that the model fills."""

    @abstractmethod
    def score(self, inputs: In) -> dict[str, pa.Array]: ...


class PostModel(Model[PostInputs]):
    pass


class AccountModel(Model[AccountInputs]):
    pass
