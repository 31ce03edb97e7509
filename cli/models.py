"""The `models` commands."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.wording import counted
from .console import JsonOption, print_json, tell
from .session import open_session

if TYPE_CHECKING:
    from ..stages.watch.roster import Entry
    from ..storage.watch import Choice

app = typer.Typer(
    help="Find new models, approve them, and see who has seen which cases.", no_args_is_help=True
)
Names = Annotated[list[str], typer.Argument(metavar="MODEL...")]


@app.command()
def watch(as_json: JsonOption = False) -> None:
    """Read the endpoints' lists and the catalogues now. No model is called."""
    import asyncio

    from ..core.errors import BadInputError, IncompleteError
    from ..stages.watch.look import look_for_models

    with open_session() as (settings, database, progress):
        found = asyncio.run(look_for_models(settings, database, progress))
    if not (found.endpoints or found.problems):
        raise BadInputError(
            "There is no endpoint to watch. Set OPENAI_API_KEY or OPENAI_BASE_URL, or add one."
        )
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        outcomes = {
            **dict.fromkeys(found.tracked, "tracked"),
            **dict.fromkeys(found.waiting, "waits for `models approve`"),
            **{name: f"skipped. {why}" for name, why in found.skipped.items()},
        }
        for name, outcome in outcomes.items():
            typer.echo(f"{name}: {outcome}")
    for note in (
        *found.notes,
        *(f"First look at {name}: its models are only recorded." for name in found.first_looks),
    ):
        tell(note)
    tell(
        f"{counted(found.listed, 'model')} on {counted(found.endpoints, 'endpoint')}, "
        f"{len(found.new):,} new. Evaluations due: {len(found.due):,}."
    )
    if found.problems:
        raise IncompleteError(" ".join(found.problems.values()))


@app.command("list")
def show(
    everything: Annotated[
        bool, typer.Option("--all", help="Recorded, skipped, ignored and retired ones too.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the models that are tracked or wait for approval, with their dates and prices. JSON has all."""
    from ..stages.watch.roster import roster

    with open_session() as (settings, database, _):
        entries = database.call(roster, settings)
    if as_json:
        print_json([entry.model_dump(mode="json") for entry in entries])
        return
    shown = [entry for entry in entries if everything or entry.is_active]
    for entry in shown:
        _print(entry)
    counts = ", ".join(f"{n:,} {state}" for state, n in Counter(entry.state for entry in entries).items())
    hint = " Add --all to see every one." if len(shown) < len(entries) else ""
    tell(f"Models: {counts}.{hint}" if entries else "No model is known yet. See `models watch`.")


def _print(entry: Entry) -> None:
    price = None if entry.input_price is None else f"${entry.input_price:g} in, ${entry.output_price:g} out"
    facts = {"cutoff": entry.cutoff, "released": entry.released, "price": price, "shutdown": entry.shutdown}
    typer.echo(f"{entry.state:<10}{entry.name}: {entry.detail}")
    if known := [f"{name} {value} ({entry.origins[name]})" for name, value in facts.items() if value]:
        typer.echo(f"{'':<10}{'; '.join(known)}")


@app.command()
def approve(names: Names) -> None:
    """Have models evaluated on the newest release and on each later one, within the monthly cap."""
    if any(entry.state == "due" for entry in _choose(names, "approved")):
        tell("A running `serve` now evaluates what is due.")


@app.command()
def ignore(names: Names) -> None:
    """Stop models from being evaluated unasked. Their results stay."""
    _choose(names, "ignored")


def _choose(names: list[str], choice: Choice) -> list[Entry]:
    from ..stages.watch.choices import choose

    with open_session() as (settings, database, _):
        entries = database.call(choose, settings, names, choice, "command")
    for entry in entries:
        _print(entry)
    tell(f"{choice.capitalize()} {counted(len(entries), 'model')}.")
    return entries


@app.command()
def seen(
    case: Annotated[str | None, typer.Option(help="Only this case.")] = None, as_json: JsonOption = False
) -> None:
    """Show which endpoints have been sent which cases. JSON has the cases' ids."""
    from ..stages.watch.exposure import seen_by_endpoints

    with open_session() as (settings, database, _):
        endpoints = database.call(seen_by_endpoints, settings, case, with_ids=as_json)
    if as_json:
        print_json([one.model_dump(mode="json") for one in endpoints])
        return
    for one in endpoints:
        typer.echo(
            f"{one.endpoint}: {counted(one.cases, 'case')} since {one.first_sent:%Y-%m-%d}, "
            f"{one.under_embargo:,} while under embargo. Models: {', '.join(one.models)}."
        )
    if not endpoints:
        tell(f"No endpoint has been sent {'this' if case else 'a'} case.")
