"""`credstream study kyriazidou`."""

from pathlib import Path

from .options import command
from .shared import store_option
from .study import deliver, require_train_extra, study_options


@command()
@store_option
@study_options("kyriazidou")
def kyriazidou(store: str, full: bool, seed: int, output: Path) -> None:
    """Predict mentions of verified accounts: the paper's models beside ours."""
    require_train_extra("keras", "tensorflow")
    from ..corpus import from_store

    corpus = from_store(store)
    from ...models.studies.kyriazidou import run

    deliver(run(corpus, full=full, seed=seed), output)
