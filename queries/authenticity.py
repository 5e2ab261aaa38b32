"""Why an account has its authenticity. The store's model is asked again, so scoring stores no words."""

from math import isclose

from ..core.records import Account
from ..core.scores import AccountView
from ..store.base import Store
from ..store.bundles import read_bundle
from ..store.opening import read_info
from ..store.reading import read_timeline

_OUTDATED = "It was scored on fewer posts or by another model. `credstream rescore` gives the reasons."


def authenticity_reasons(store: Store, account: Account, stored: float | None) -> list[str]:
    if stored is None:
        return []
    # Slow to import, and no other query needs a model.
    from ..models.authenticity.reasons import reasons
    from ..models.authenticity.serving import AuthenticityModel
    from ..models.bundle import parts_from_files
    from ..models.part import SHIPPED, Part

    version = read_info(store).bundle
    files = read_bundle(store, version) if version else None
    model = AuthenticityModel(
        parts_from_files(files)["authenticity"] if files else Part.read(SHIPPED / "authenticity")
    )
    view = AccountView(account, read_timeline(store, account.id, model.history_depth).posts[::-1])
    [(value, _, _)] = model.score([view])
    return (
        reasons(model, view) if value is not None and isclose(value, stored, abs_tol=0.005) else [_OUTDATED]
    )
