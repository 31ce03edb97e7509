"""The one way to ask a forum for a page: within its robots.txt, its pace and its hosts."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import httpx

from ..core.errors import BadInputError
from ..core.http_rules import retry_after_seconds, user_agent
from ..core.pages import Page, Validators
from ..core.settings import FILE_NAME, Settings
from ..core.settings.sources import HarvestSettings
from .addresses import absolute, host_of, route_of
from .errors import ForbiddenError, GoneError, LoginError, PageError, PausedError, StopError, WallError
from .pace import Pace
from .robots import Robots
from .walls import refuse_wall, refuse_wall_address

_MOST_REDIRECTS = 5
_MOST_FAULTS = 3
_MOST_THROTTLES = 6
_ROBOTS_LIFE_SECONDS = 24 * 3600
_LONGEST_PAUSE_SECONDS = 30 * 24 * 3600
# Networks bunch requests up a little, and the site must never see more than its rate.
_MARGIN = 1.02
_BAD_REDIRECT = "the site redirects to something that is no web address"


class Host:
    """What the sources on one host share."""

    def __init__(self) -> None:
        # Connecting takes an uneven time, so requests are spaced again just as they are written.
        self.starts, self.writes = Pace(0), Pace(0)
        self.robots: dict[str, tuple[float, Robots]] = {}
        self.reading_robots = asyncio.Lock()
        self.paused: PausedError | None = None

    def slow_to(self, interval: float) -> None:
        self.starts.interval = self.writes.interval = max(self.starts.interval, interval * _MARGIN)

    def hold(self, seconds: float) -> None:
        self.starts.hold(seconds)
        self.writes.hold(seconds)


class Network(NamedTuple):
    client: httpx.AsyncClient
    limits: HarvestSettings
    hosts: defaultdict[str, Host]


@asynccontextmanager
async def open_network(settings: Settings) -> AsyncIterator[Network]:
    if settings.contact is None:
        raise BadInputError(
            f"Set `contact` in {settings.home / FILE_NAME} (or LIVEMEDBENCH_CONTACT) to your e-mail or web "
            "address. It goes with each request, so that a forum can reach you."
        )
    headers = {"User-Agent": user_agent(settings.contact), "Accept-Encoding": "gzip"}
    # httpx times each read, which a trickling reply defeats. The whole request is timed instead.
    async with httpx.AsyncClient(headers=headers, timeout=None) as client:
        yield Network(client, settings.harvest, defaultdict(Host))


class _Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    page: Page


class Fetcher:
    """One source's requests."""

    def __init__(self, network: Network, hosts: Collection[str], requests_per_second: float) -> None:
        self._client, self._limits = network.client, network.limits
        self._hosts = {name: network.hosts[name] for name in hosts}
        for host in self._hosts.values():
            host.slow_to(1 / requests_per_second)
        self._stopped: StopError | None = None
        self.requests = 0

    def stop(self, error: StopError) -> None:
        """Fail every request that has not been sent yet."""
        self._stopped = self._stopped or error

    async def get(self, url: str) -> Page:
        return self._page(await self._follow(url, {}))

    async def get_if_changed(self, url: str, known: Validators) -> Page | None:
        conditions = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
        headers = {name: value for name, value in conditions.items() if value and value.isascii()}
        reply = await self._follow(url, headers)
        return None if headers and reply.status == 304 else self._page(reply)

    def _page(self, reply: _Reply) -> Page:
        if reply.status == 200:
            return reply.page
        if reply.status in (404, 410):
            raise GoneError(f"the page does not exist (HTTP {reply.status})")
        if reply.status in (401, 403):
            refuse_wall(reply.page.text)
            raise LoginError(f"a login wall or a block (HTTP {reply.status})")
        raise PageError(f"the site answered HTTP {reply.status}")

    async def _follow(self, url: str, headers: dict[str, str], *, is_robots: bool = False) -> _Reply:
        for _ in range(1 + _MOST_REDIRECTS):
            if (host := self._hosts.get(host_of(url))) is None:
                raise ForbiddenError(f"it leads to {host_of(url)}, which is not among the source's `hosts`")
            if not is_robots and not (await self._robots(host, url)).allows(url):
                raise ForbiddenError("robots.txt forbids it")
            reply = await self._persist(host, url, headers)
            if reply.status not in (301, 302, 303, 307, 308):
                return reply
            if (target := absolute(reply.headers.get("location", ""), url)) is None:
                raise PageError(_BAD_REDIRECT)
            refuse_wall_address(route_of(url := target))
        raise PageError(f"the site redirects more than {_MOST_REDIRECTS} times")

    async def _robots(self, host: Host, url: str) -> Robots:
        address = str(httpx.URL(url).join("/robots.txt"))
        async with host.reading_robots:
            now = asyncio.get_running_loop().time()
            read_at, rules = host.robots.get(address, (-math.inf, None))
            if rules is None or now - read_at > _ROBOTS_LIFE_SECONDS:
                try:
                    reply = await self._follow(address, {}, is_robots=True)
                    if 300 <= reply.status < 400:
                        raise PageError(f"the site answered HTTP {reply.status}")
                except (PageError, ForbiddenError) as error:
                    raise StopError(f"robots.txt cannot be read, so nothing else is: {error}") from None
                # RFC 9309: a file that is missing forbids nothing; one that is unreachable forbids all.
                rules = Robots(reply.page.text if reply.status < 300 else "")
                delay = rules.seconds_apart
                if delay > max(self._limits.max_wait_seconds, host.starts.interval):
                    raise StopError(f"robots.txt asks for {delay:g} s a page, more than `max_wait_seconds`")
                host.slow_to(delay)
                host.robots[address] = now, rules
            return rules

    async def _persist(self, host: Host, url: str, headers: dict[str, str]) -> _Reply:
        faults = throttles = 0
        while True:
            pause = self._limits.retry_seconds * 2 ** (faults + throttles)
            try:
                reply = await self._request(host, url, headers)
            except TimeoutError:
                fault = f"no whole answer came in {self._limits.timeout_seconds:g} s"
            except httpx.InvalidURL, UnicodeError:
                # httpx reads a redirect's target even when it is not to follow it.
                raise PageError(_BAD_REDIRECT) from None
            except httpx.RequestError as error:
                fault = f"the connection failed ({str(error) or type(error).__name__})"
            else:
                if reply.headers.get("cf-mitigated") == "challenge":
                    raise WallError("a CAPTCHA or browser challenge")
                if reply.status < 500 and reply.status not in (408, 429):
                    return reply
                refuse_wall(reply.page.text)
                asked = retry_after_seconds(reply.headers)
                if reply.status == 429 or asked is not None:
                    self._hold(host, pause if asked is None else asked)
                    if (throttles := throttles + 1) == _MOST_THROTTLES:
                        raise StopError(f"the site keeps answering HTTP {reply.status}; lower the rate")
                    continue
                fault = f"the site answered HTTP {reply.status}"
            if (faults := faults + 1) == _MOST_FAULTS:
                raise PageError(fault)
            await asyncio.sleep(pause)

    def _hold(self, host: Host, seconds: float) -> None:
        if seconds > self._limits.max_wait_seconds:
            pause = timedelta(seconds=min(seconds, _LONGEST_PAUSE_SECONDS))
            host.paused = PausedError(datetime.now(UTC) + pause)
            raise host.paused
        host.hold(seconds)

    async def _request(self, host: Host, url: str, headers: dict[str, str]) -> _Reply:
        def check_welcome() -> None:
            if error := self._stopped or host.paused:
                raise error

        async def before_writing(event: str, _: dict[str, Any]) -> None:
            if event.endswith("send_request_headers.started"):
                deadline.reschedule(None)
                await host.writes.wait()
                check_welcome()
                deadline.reschedule(asyncio.get_running_loop().time() + self._limits.timeout_seconds)

        check_welcome()
        await host.starts.wait()
        check_welcome()
        self.requests += 1
        body = bytearray()
        async with (
            asyncio.timeout(self._limits.timeout_seconds) as deadline,
            self._client.stream("GET", url, headers=headers, extensions={"trace": before_writing}) as reply,
        ):
            # Other packings, and gzip within gzip, can swell without bound before the size is checked.
            if reply.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
                raise PageError("the page is packed in a way that was not asked for")
            async for chunk in reply.aiter_bytes():
                body += chunk
                if len(body) > self._limits.max_page_megabytes * 1e6:
                    raise PageError(f"the page is larger than {self._limits.max_page_megabytes:g} MB")
        validators = Validators(reply.headers.get("etag"), reply.headers.get("last-modified"))
        return _Reply(reply.status_code, reply.headers, Page(url, bytes(body), datetime.now(UTC), validators))
