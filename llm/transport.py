"""HTTP to one endpoint, through the openai SDK with its retries and parsing left out."""

import re
import resource
import ssl
from collections.abc import Awaitable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import aiohttp
import httpx2

from ..core.http_rules import LOOPBACK, retry_after_seconds
from .deferred import packages_deferred
from .replies import HttpReply

# These list the models of every request and reply, and take three quarters of the SDK's time to import.
with packages_deferred("openai.types", "openai.types.responses"):
    import openai

_TIMEOUT = httpx2.Timeout(None, connect=4)
_TELEMETRY = "X-Stainless-"
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "user-agent", "content-type", "content-length"}
# Placeholders such as "anything" are words too, and must not be cut out of an answer.
_SHORTEST_REAL_KEY = 20
# Not `"error": null`, which stands beside every answer in a batch.
_HOLDS_ERROR = re.compile(r'"error"\s*:\s*["{\[]')


class Transport:
    def __init__(self, base_url: str, api_key: str, *, is_default: bool) -> None:
        url = urlsplit(base_url)
        query = dict(parse_qsl(url.query))
        self._api_key, self._is_default, self._has_password = api_key, is_default, bool(url.password)
        self._secrets = [s for s in (api_key, url.password, *query.values()) if s and len(s) >= 6]
        _allow_many_sockets()
        self._http = openai.DefaultAioHttpClient(
            # aiohttp refuses credentials in an address beside the header that is made from them.
            auth=(unquote(url.username or ""), unquote(url.password)) if url.password else None,
            limits=httpx2.Limits(max_connections=1 << 16, keepalive_expiry=4),
            # A redirect would take the case to a host that nobody configured.
            follow_redirects=False,
            trust_env=url.hostname not in LOOPBACK,
            event_hooks={"request": [self._set_credentials]},
        )
        self._sdk = openai.AsyncOpenAI(
            base_url=url._replace(netloc=url.netloc.rpartition("@")[2], query="").geturl(),
            default_query=query,
            api_key="set-for-each-request",
            max_retries=0,
            timeout=_TIMEOUT,
            http_client=self._http,
        )
        self._chat_url = self._sdk.base_url.join("chat/completions").copy_merge_params(query)
        self._chat_headers = self._http.headers.copy()
        self._chat_headers.update(
            {
                name: value
                for name, value in self._sdk.default_headers.items()
                if isinstance(value, str) and not name.startswith(_TELEMETRY)
            }
        )

    async def _set_credentials(self, request: httpx2.Request) -> None:
        """The SDK adds headers from OPENAI_ variables, which belong to the default endpoint alone."""
        if not self._is_default:
            for name in set(request.headers) - _PLAIN_HEADERS - {"authorization", "transfer-encoding"}:
                del request.headers[name]
        if self._api_key:
            request.headers["Authorization"] = f"Bearer {self._api_key}"
        elif not self._has_password:
            request.headers.pop("Authorization", None)

    async def complete(self, body: bytes) -> HttpReply:
        """The SDK would work out the same address and headers each time, for more CPU than the call takes."""
        limits = {"timeout": _TIMEOUT.as_dict()}
        request = httpx2.Request(
            "POST", self._chat_url, headers=self._chat_headers, content=body, extensions=limits
        )
        return await self._reply_to(self._http.send(request))

    async def send(self, method: str, path: str, **arguments: Any) -> HttpReply:
        return await self._reply_to(getattr(self._sdk, method)(path, cast_to=httpx2.Response, **arguments))

    async def _reply_to(self, sending: Awaitable[httpx2.Response]) -> HttpReply:
        try:
            response = await sending
        except openai.APIStatusError as error:
            response = error.response
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, ssl.SSLError) as error:
            cause: BaseException = error
            while cause.__cause__ and not isinstance(cause, aiohttp.ClientError):
                cause = cause.__cause__
            unsent = isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
            return HttpReply(0, self._hide(str(cause) or type(cause).__name__), maybe_billed=not unsent)
        text = response.content.decode("utf-8-sig", "replace")
        if response.is_success:
            return HttpReply(200, self._hide(text, 0 if _HOLDS_ERROR.search(text) else _SHORTEST_REAL_KEY))
        return HttpReply(response.status_code, self._hide(text), retry_after_seconds(response.headers))

    async def close(self) -> None:
        await self._sdk.close()

    def _hide(self, text: str, shortest: int = 0) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[KEY]")
        return text


def _allow_many_sockets() -> None:
    """macOS starts a process with room for 256 open files, and Linux with 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8192 if hard == resource.RLIM_INFINITY else min(hard, 8192)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
