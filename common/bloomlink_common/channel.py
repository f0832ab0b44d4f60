"""A TLS channel to a linker, which trusts one root and uses no proxy but a named one."""

import os
import ssl
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError

# gRPC reads these once, as it loads. Its own log would repeat our messages less clearly.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc

__all__ = ["TRANSPORT_OPTIONS", "Route", "grpc", "open_channel", "proxy_url"]

TRANSPORT_OPTIONS: tuple[tuple[str, int | str], ...] = (
    ("grpc.max_receive_message_length", limits.MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", limits.MAX_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
)


@dataclass(frozen=True)
class Route:
    """What a client's own site adds to an invite."""

    proxy: str | None = None
    certificate: Path | None = None
    key: Path | None = None
    retry_for: float | None = None
    """Seconds to keep trying an unreachable linker."""


def open_channel(
    address: str, trust_root: str, route: Route, server_name: str | None = None
) -> grpc.Channel:
    """The certificate must be for `server_name`, or else for the address's host."""
    options = [*TRANSPORT_OPTIONS, *_proxy_options(route.proxy), ("grpc.enable_retries", 0)]
    if server_name:
        options.append(("grpc.ssl_target_name_override", server_name))
    credentials = grpc.ssl_channel_credentials(trust_root.encode(), *_identity(route))
    return grpc.secure_channel(f"dns:///{address}", credentials, options)


def proxy_url(proxy: str) -> SplitResult:
    """gRPC would silently go direct for any form but this one."""
    with suppress(ValueError):
        url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        if url.scheme == "http" and url.hostname and url.port != 0:
            return url
    raise BloomlinkError("--proxy takes the form http://HOST:PORT.")


def _proxy_options(proxy: str | None) -> list[tuple[str, int | str]]:
    if proxy is None:
        return [("grpc.enable_http_proxy", 0)]
    os.environ["no_grpc_proxy"] = ""  # or it goes direct to a host in no_proxy  # noqa: SIM112
    return [("grpc.http_proxy", proxy_url(proxy).geturl())]


def _identity(route: Route) -> tuple[bytes | None, bytes | None]:
    if route.certificate is None and route.key is None:
        return None, None
    if route.certificate is None or route.key is None:
        raise BloomlinkError("--certificate and --certificate-key go together. Give both.")
    identity = route.key.read_bytes(), route.certificate.read_bytes()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(route.certificate, route.key, "")
    except ssl.SSLError:
        raise BloomlinkError(
            f"{route.certificate} and {route.key} are not a certificate and its key. "
            "Both must be PEM, and the key must have no passphrase."
        ) from None
    return identity
