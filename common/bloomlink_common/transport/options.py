"""The options of every command that calls a linker."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bloomlink_common.channel import Route


def connection_options(*key_flags: str) -> Callable[..., "Route"]:
    """The group, in which the client certificate's key also answers to `key_flags`."""

    def route(
        proxy: Annotated[
            str | None,
            typer.Option(
                envvar="BLOOMLINK_PROXY",
                help="Connect through this proxy, http://HOST:PORT. No other proxy is ever used.",
            ),
        ] = None,
        certificate: Annotated[
            Path | None,
            typer.Option(help="Your client certificate (PEM), if the linker demands one."),
        ] = None,
        certificate_key: Annotated[
            Path | None,
            typer.Option(*key_flags, "--certificate-key", help="The certificate's key (PEM)."),
        ] = None,
        retry_for: Annotated[
            float | None,
            typer.Option(
                min=0,
                help="Seconds to keep trying an unreachable linker: 3, or 120 once it answered.",
            ),
        ] = None,
    ) -> "Route":
        from bloomlink_common.channel import Route

        return Route(proxy, certificate, certificate_key, retry_for)

    return route
