"""Downloads from public addresses only.

Each hop's host is resolved once, and the connection goes to the very address that was checked, so neither
a redirect nor a second answer from DNS can lead into a private network.
"""

import asyncio
import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx
from msgspec import Struct

from ..processes import clock
from .errors import ToolError

LARGEST = 10_000_000
"""The largest download, in bytes."""
SECONDS = 30
"""The time limit of a download or a search. Time for which the run is suspended does not count."""
_CONNECT_SECONDS = 10
"""How long one of a host's addresses gets to accept a connection."""
_MAX_REDIRECTS = 5
_NAT64 = IPv6Network("64:ff9b::/96")


class Download(Struct, frozen=True):
    url: str
    media_type: str
    encoding: str | None
    content: bytes


async def download(address: str, private_hosts: Collection[str] = ()) -> Download:
    try:
        async with clock.timeout(SECONDS):
            url = httpx.URL(address)
            for _ in range(_MAX_REDIRECTS + 1):
                found = await _get(url, await _resolve_and_check(url, private_hosts))
                if isinstance(found, Download):
                    return found
                url = found
    except TimeoutError:
        raise ToolError(f"{address} did not arrive within {SECONDS} s.") from None
    raise ToolError(f"{address} redirects more than {_MAX_REDIRECTS} times.")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # An IPv6 address can wrap an IPv4 address in three ways, and then the IPv4 address decides.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


async def _resolve_and_check(url: httpx.URL, private_hosts: Collection[str]) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError(f"{url} is no http or https address.")
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in found))
    may_be_private = url.host in [host.lower() for host in private_hosts]
    if not may_be_private and not all(is_public(ip_address(address)) for address in addresses):
        raise ToolError(f"{url.host} has a private address, and is not among the set's `private_hosts`.")
    return addresses


async def _get(url: httpx.URL, addresses: list[str]) -> Download | httpx.URL:
    """Returns the download, or the target of a redirect, from the first address that accepts a connection."""
    for address in addresses[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await _get_from(url, address)
    return await _get_from(url, addresses[-1])


async def _get_from(url: httpx.URL, address: str) -> Download | httpx.URL:
    """Connects again if the connection timed out while the run was suspended, which httpx cannot know."""
    while True:
        suspended = clock.suspended()
        try:
            return await _request(url, address)
        except httpx.ConnectTimeout:
            if clock.suspended() == suspended:
                raise


async def _request(url: httpx.URL, address: str) -> Download | httpx.URL:
    headers = {"Host": url.netloc.decode(), "User-Agent": "teamwright", "Accept-Encoding": "gzip"}
    extensions = {"sni_hostname": url.raw_host.decode()}  # The certificate is checked against this name.
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)  # `download` limits everything else.
    # An explicit transport turns proxies off. A proxy would resolve names where we cannot check them.
    client = httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(), timeout=timeout)
    async with (
        client,
        client.stream("GET", url.copy_with(host=address), headers=headers, extensions=extensions) as response,
    ):
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        if not response.is_success:
            raise ToolError(f"{url} answers {response.status_code} {response.reason_phrase}.")
        media_type = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
        return Download(str(url), media_type, response.charset_encoding, await _read_body(response))


async def _read_body(response: httpx.Response) -> bytes:
    # Each layer of compression can multiply a chunk's size a thousandfold before it is counted.
    if response.headers.get("Content-Encoding", "").lower() not in ("", "identity", "gzip"):
        raise ToolError("It is compressed in a way that was not asked for.")
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > LARGEST:
            raise ToolError(f"It is larger than {LARGEST // 10**6} MB.")
    return bytes(content)
