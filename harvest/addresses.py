"""Web addresses as pages write them."""

import httpx

# Longer ones are not real, and would not fit a database index.
_LONGEST = 2000


def absolute(link: str, base: str = "") -> str | None:
    """The link as it would be requested, or None if it leads to no web page."""
    try:
        url = httpx.URL(base).join(link.strip()).copy_with(fragment=None)
        if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 65536:
            return str(url) if len(str(url)) <= _LONGEST else None
    except httpx.InvalidURL, ValueError:
        pass
    return None


def host_of(url: str) -> str:
    """With its port, unless that is the usual one."""
    return httpx.URL(url).netloc.decode()


def route_of(url: str) -> str:
    """The path and query."""
    return httpx.URL(url).raw_path.decode()
