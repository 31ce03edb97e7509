"""The `serve` command."""

import signal
from collections.abc import Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from .console import tell

if TYPE_CHECKING:
    from ..core.settings import Settings
    from ..core.settings.site import SiteSettings
    from ..flows.processes import Child
    from ..storage.database import Database

app = typer.Typer()


class Part(StrEnum):
    prefect = "prefect"
    worker = "worker"
    site = "site"


@app.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port of the site and /healthz. Default: 8000.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    part: Annotated[
        list[Part] | None,
        typer.Option(help="Run only this part; repeat it for more. Without the site, /healthz needs --port."),
    ] = None,
) -> None:
    """Run the schedules, a worker and the curators' site until interrupted."""
    signals: list[int] = []
    # Under nohup, closing the terminal stops nothing.
    hang_up = () if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else (signal.SIGHUP,)
    for number in (signal.SIGINT, signal.SIGTERM, *hang_up):
        signal.signal(number, lambda received, _: signals.append(received))

    from ..core.logs import start_logging
    from ..core.settings import load_settings
    from ..flows.supervisor import needs_private_postgres, running_children, supervise
    from ..sample.workspace import is_demo_folder
    from ..stages.alerts.lookout import keeping_watch
    from ..stages.releases.sweep import sweeping
    from ..storage.database import open_database
    from ..storage.private_server import PrivateServer

    settings, parts = load_settings(), set(part or Part)
    if is_demo_folder(settings.home) and parts != {Part.site}:
        tell("This is the demo's folder, so only the site runs. Nothing is scheduled or harvested.")
        parts = {Part.site}
    start_logging("serve")
    with_prefect, with_worker = Part.prefect in parts, Part.worker in parts
    postgres = PrivateServer(settings.home) if needs_private_postgres(settings, with_prefect) else None
    try:
        while not signals:
            with (
                open_database(settings) as database,
                sweeping(settings, database),
                running_children(settings, prefect=with_prefect, worker=with_worker) as children,
                _answering(settings, database, parts, children, host or settings.site.host, port) as port,
                keeping_watch(settings, database),
            ):
                _describe(settings, children)
                supervise(children, postgres, lambda: bool(signals))
    finally:
        if postgres and not postgres.stop_if_unused():
            tell("The private Postgres stays up, since another command is using it.")
    tell("Stopped.")


@contextmanager
def _answering(
    settings: Settings,
    database: Database,
    parts: Set[Part],
    children: Sequence[Child],
    host: str,
    port: int | None,
) -> Iterator[int | None]:
    """Run the site, or else /healthz alone if a port is given. Gives the port that was taken."""
    from ..core.settings.site import web_address
    from ..stages.jobs.site_files import keeping_site_files
    from ..web.app import create_app, create_health_app
    from ..web.server import serving

    if Part.site in parts:
        site, port = create_app(settings, database), settings.site.port if port is None else port
    else:
        site = create_health_app(database)
    own = site.state.health()
    site.state.health = lambda: own | {child.name: child.is_up() for child in children}
    with ExitStack() as stack:
        if port is not None:
            port = stack.enter_context(serving(site, host, port))
        if Part.site in parts:
            stack.enter_context(keeping_site_files(settings, database))
            _describe_site(settings.site.model_copy(update={"host": host, "port": port}), database)
        elif port:
            typer.echo(f"Health is at {web_address(host, port)}/healthz")
        yield port


def _describe_site(site: SiteSettings, database: Database) -> None:
    """Say where it is and, until there is a maintainer, how to get in."""
    from ..core.http_rules import LOOPBACK
    from ..stages.accounts import first_link

    typer.echo(f"The site is at {site.address}")
    if link := database.call(first_link, site.address):
        typer.echo(f"Create the first account with this one-time link: {link}")
    if site.host not in LOOPBACK and not site.address.startswith("https:"):
        tell("Other machines can reach the site unencrypted. Add an HTTPS proxy, and set site.url.")


def _describe(settings: Settings, children: Sequence[Child]) -> None:
    from ..flows.prefect_server import USER, PrefectServer, password_file
    from ..stages.jobs.due import why_no_harvest

    for child in children:
        if isinstance(child, PrefectServer):
            kept = "set in [prefect]" if settings.prefect.password else f"in {password_file(settings)}"
            typer.echo(f"Prefect is at {child.address} (sign in as {USER}:PASSWORD; the password is {kept})")
        else:
            schedules = "; ".join(f"{job} {when}" for job, when in settings.schedule.in_force.items())
            typer.echo(f"Schedules (UTC): {schedules or 'none'}")
            if obstacle := why_no_harvest(settings):
                tell(obstacle)
