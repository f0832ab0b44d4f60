"""Finding out why a connection failed. gRPC has one status code for every cause.

So the way to the linker is tried again with Python's own sockets, as far as the TLS handshake.
"""

import base64
import http.client
import socket
import ssl
from http import HTTPStatus
from urllib.parse import SplitResult, unquote, urlsplit

from bloomlink_common.channel import Route, proxy_url
from bloomlink_common.formats.invite import Invite

_TIMEOUT_SECONDS = 3
_PROXY_PORT = 443
"""gRPC's, for a proxy that is named without one."""
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def lasting_obstacle(invite: Invite, route: Route) -> str | None:
    """A message, if something is in the way that waiting will not remove."""
    linker = urlsplit(f"//{invite.address}")
    proxy = proxy_url(route.proxy) if route.proxy else None
    try:
        first = (proxy or linker).hostname, (proxy or linker).port or _PROXY_PORT
        with socket.create_connection(first, _TIMEOUT_SECONDS) as connection:
            if proxy and (status := _tunnel(connection, proxy, invite.address)) != HTTPStatus.OK:
                return _proxy_refusal(status, proxy, invite.address)
            _trusting(invite).wrap_socket(connection, server_hostname=linker.hostname).close()
    except ssl.SSLCertVerificationError:
        return (
            f"The linker at {invite.address} has a certificate that your invite does not vouch "
            "for, so nothing was sent. Check this machine's clock, and ask the operator for a new "
            "invite."
        )
    except (OSError, ValueError, http.client.HTTPException):
        pass
    return None


def _tunnel(connection: socket.socket, proxy: SplitResult, address: str) -> int:
    """Ask the proxy for a tunnel, and return the HTTP status of its answer."""
    lines = [f"CONNECT {address} HTTP/1.1", f"Host: {address}"]
    if credentials := unquote(proxy.netloc.rpartition("@")[0]):
        lines.append(
            f"Proxy-Authorization: Basic {base64.b64encode(credentials.encode()).decode()}"
        )
    connection.sendall("\r\n".join([*lines, "", ""]).encode())
    with http.client.HTTPResponse(connection, method="CONNECT") as answer:
        answer.begin()
        return answer.status


def _proxy_refusal(status: int, proxy: SplitResult, address: str) -> str | None:
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        fault = "refused your credentials" if proxy.username else "wants credentials"
        return (
            f"The proxy {fault} (HTTP 407). Set BLOOMLINK_PROXY to http://USER:PASSWORD@HOST:PORT."
        )
    if status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING:
        return (
            f"The proxy refuses to connect to {address} (HTTP {status}). "
            "Ask its administrator to allow that address."
        )
    return None


def _trusting(invite: Invite) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=invite.trust_root)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_alpn_protocols(["h2"])
    return context
