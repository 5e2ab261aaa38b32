from typing import TYPE_CHECKING

from .options import command
from .shared import BUNDLE, WEIGHTS, with_settings

if TYPE_CHECKING:
    from ...consumers.adapting import Gain
    from ...runtime.settings import Settings


@command()
@with_settings(BUNDLE, WEIGHTS)
def rescore(settings: "Settings") -> None:
    """Learn from your labels, and score all that is stored again.

    It starts from the store's models, or those of --bundle, and adapts one only where that measurably helps.
    """
    from .. import rescoring

    done = rescoring.rescore(settings, lambda gain: print(_described(gain), flush=True))
    print(f"Scored {done.posts:,} posts and their accounts with models {done.model}.")


def _described(gain: "Gain") -> str:
    from ...models.adaptation import MIN_OF_EACH

    if gain.before is None:
        return (
            f"{gain.score}: not adapted to {gain.labels:,} labels. "
            f"It needs {MIN_OF_EACH} of each kind that are not copies of one another."
        )
    measured = f"cross-validated AUC {gain.before:.2f} without them, {gain.after:.2f} with them"
    outcome = "adapted to" if gain.is_adapted else "kept as it was, with no gain from"
    return f"{gain.score}: {outcome} {gain.labels:,} labels ({measured})."
