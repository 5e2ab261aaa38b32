"""`credstream evaluate`."""

from pathlib import Path

import click

from ...models.registry import PARTS
from .learning import WHICH_PARTS, Sources, data_options
from .options import command, option
from .shared import BundleFolder


@command(epilog=WHICH_PARTS)
@data_options
@option(
    "--bundle",
    type=BundleFolder(exists=True, file_okay=False),
    metavar="FOLDER|shipped",
    help="The models to measure.  [default: shipped]",
)
@click.option("--cards", is_flag=True, help="Measure nothing, and show the bundle's model cards.")
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(
    names: tuple[str, ...],
    store: str,
    bundle: str | None,
    cards: bool,
    as_json: bool,
    **labels: Path | None,
) -> None:
    """Measure the models on your own data, beside baselines.

    All of the data counts. If the bundle was trained on it, believe the held-out figures of --cards instead.
    """
    import msgspec

    from ...models.bundle import read_parts, version_of
    from ...models.part import SHIPPED
    from ..views.cards import print_card, print_figures

    parts = read_parts(Path(bundle or SHIPPED))
    result: dict[str, object] = {"bundle": version_of(parts)}
    if cards:
        result["cards"] = chosen = {name: parts[name].card for name in names or parts}
        for card in () if as_json else chosen.values():
            print_card(card)
    else:
        sources = Sources(store, labels)
        result["figures"] = measured = sources.each(
            names, "evaluate", lambda name, data: PARTS[name].training().evaluate(parts[name], data)
        )
        for name, figures in () if as_json else measured.items():
            print_figures(parts[name].card.score, figures)
    click.echo(msgspec.json.encode(result).decode() if as_json else f"Bundle {result['bundle']}")
