"""Fetching a list of models: an endpoint's, page by page, or a catalogue."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

import httpx

from ...core.errors import UnavailableError
from ...core.http_rules import LOOPBACK
from ...core.model_lists import entries_in
from ...llm.routes import Route

_MOST_MEGABYTES = 50
_MOST_MODELS = 20_000
_SECONDS = 60
_RETRIES = 2


class _RefusedError(UnavailableError):
    pass


class _AbsentError(UnavailableError):
    pass


async def fetch_json(url: httpx.URL, headers: Mapping[str, str], *, follow_redirects: bool = False) -> Any:
    """Errors quote neither the address nor the reply, which could hold a key."""
    try:
        async with (
            asyncio.timeout(_SECONDS),
            httpx.AsyncClient(
                headers=headers,
                timeout=None,
                follow_redirects=follow_redirects,
                trust_env=url.host not in LOOPBACK,
            ) as client,
        ):
            return json.loads(await _download(client, url))
    except TimeoutError:
        raise UnavailableError(f"no reply in {_SECONDS} seconds") from None
    except httpx.HTTPError as error:
        raise UnavailableError(f"the connection failed ({type(error).__name__})") from None
    except ValueError, RecursionError:
        raise UnavailableError("the reply is not JSON") from None


async def _download(client: httpx.AsyncClient, url: httpx.URL, retries: int = _RETRIES) -> bytearray:
    async with client.stream("GET", url) as response:
        status, body = response.status_code, bytearray()
        if response.is_success:
            async for block in response.aiter_bytes():
                body += block
                if len(body) > _MOST_MEGABYTES * 1_000_000:
                    raise UnavailableError(f"the reply is over {_MOST_MEGABYTES} MB")
            return body
    if retries and (status == 429 or status >= 500):
        await asyncio.sleep(0.5)
        return await _download(client, url, retries - 1)
    if status in (400, 401, 403):
        raise _RefusedError(f"HTTP {status}; check its key")
    raise _AbsentError(f"HTTP {status}") if status == 404 else UnavailableError(f"HTTP {status}")


async def read_model_list(route: Route) -> dict[str, dict[str, Any]]:
    """The whole list or an error: what a missing page holds would later look new."""
    base, key = httpx.URL(route.base_url), route.api_key()
    url = base.copy_with(path=f"{base.path.rstrip('/')}/models")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        page = await fetch_json(url, headers)
    except _AbsentError as error:
        cure = f"set watch = false under [endpoints.{route.endpoint_name}]"
        raise UnavailableError(f"{error}. If it has no list, {cure}") from None
    except _RefusedError:
        # Anthropic's list is not part of its OpenAI-compatible layer.
        headers = {"x-api-key": key, "anthropic-version": "2023-06-01"}
        page = await fetch_json(url, headers)
    found = entries_in(page)
    # Anthropic's cursor, then OpenAI's. A server ignores the one that it does not know.
    cursors = ["after_id", "after"]
    while isinstance(page, dict) and page.get("has_more") and len(found) <= _MOST_MODELS:
        if not (cursors and found):
            raise UnavailableError("it promises more models, and sends none")
        last = str(page.get("last_id") or next(reversed(found)))
        following = await fetch_json(url.copy_set_param(cursors[0], last), headers)
        more = entries_in(following)
        if more and all(model_id in found for model_id in more):
            del cursors[0]
        else:
            found |= more
            page, cursors = following, cursors if more else []
    if len(found) > _MOST_MODELS:
        raise UnavailableError(f"it lists over {_MOST_MODELS:,} models")
    return found
