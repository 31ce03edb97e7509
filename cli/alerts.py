"""The `alerts` commands."""

from typing import TYPE_CHECKING

import typer

from ..core.wording import counted
from .console import JsonOption, print_json, tell
from .session import open_session

if TYPE_CHECKING:
    from ..stages.alerts.checking import AlertState

app = typer.Typer(help="See what needs a person, and try the webhook and e-mail.", no_args_is_help=True)


@app.command("list")
def list_alerts(as_json: JsonOption = False) -> None:
    """Show the alerts as of the last check, and those lately resolved."""
    from ..stages.alerts.checking import read_alerts

    with open_session() as (settings, database, _):
        state = database.call(read_alerts, settings)
    _print(state, as_json)
    for problem in state.failing.values():
        tell(f"Not sent yet: {problem}")


@app.command()
def check(as_json: JsonOption = False) -> None:
    """Check now, and send what has not been sent. `serve` does this by itself."""
    from ..core.errors import IncompleteError
    from ..stages.alerts.checking import check_alerts, read_alerts

    with open_session() as (settings, database, _):
        check_alerts(settings, database, at_once=True)
        state = database.call(read_alerts, settings)
    _print(state, as_json)
    if state.failing:
        raise IncompleteError(f"{' '.join(state.failing.values())} The next check tries again.")


@app.command()
def test() -> None:
    """Send a test alert to the webhook and the e-mail addresses."""
    from ..core.errors import UnavailableError
    from ..core.settings import load_settings
    from ..stages.alerts.checking import send_test

    problems = send_test(load_settings())
    if sent := [name for name, problem in problems.items() if not problem]:
        tell(f"Sent a test alert by {' and '.join(sent)}.")
    if failed := [problem for problem in problems.values() if problem]:
        raise UnavailableError(" ".join(failed))


def _print(state: AlertState, as_json: bool) -> None:
    if as_json:
        print_json(state.model_dump(mode="json"))
        return
    for alert in [*state.open, *state.resolved]:
        when = "resolved" if alert.resolved_at else "open since"
        moment = alert.resolved_at or alert.raised_at
        typer.echo(f"{alert.kind} ({alert.subject}), {when} {moment:%Y-%m-%d %H:%M} UTC\n  {alert.message}")
    if state.checked_at:
        tell(f"{counted(len(state.open), 'open alert')}, as of {state.checked_at:%Y-%m-%d %H:%M} UTC.")
    else:
        tell("Nothing has checked for alerts yet. Run `livemedbench alerts check`, or `livemedbench serve`.")
    if not state.channels:
        tell("Nobody is told of alerts until webhook_url or email_to is set in [alerts].")
