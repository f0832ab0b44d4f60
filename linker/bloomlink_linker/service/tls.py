"""The server's certificate: its own or the operator's, renewed without a restart or new invites."""

import ssl
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from bloomlink_common.channel import grpc
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.audit import log
from bloomlink_linker.service.authority import Authority


class Identity(Protocol):
    trust_root: str

    def current(self) -> tuple[bytes, bytes]:
        """The key and the certificate chain to present now."""


def expiry(chain: bytes) -> datetime:
    return x509.load_pem_x509_certificate(chain).not_valid_after_utc


class IssuedIdentity:
    """Signed by the linker's own authority, and again when a third of its life is left."""

    def __init__(self, authority: Authority, hosts: Iterable[str], life: timedelta) -> None:
        self.trust_root = authority.trust_root
        self._authority, self._hosts, self._life = authority, sorted(set(hosts)), life
        self._pair = authority.issue(self._hosts, life)

    def current(self) -> tuple[bytes, bytes]:
        if expiry(self._pair[1]) - datetime.now(UTC) < self._life / 3:
            self._pair = self._authority.issue(self._hosts, self._life)
        return self._pair


class SuppliedIdentity:
    """The operator's files. A change takes effect once owners would accept it."""

    def __init__(self, certificate: Path, key: Path, trust_root: Path, host: str) -> None:
        self.trust_root = read_roots(trust_root)
        self._certificate, self._key, self._host = certificate, key, host.strip("[]")
        self._pair = self._seen = self._read()
        self._verify()

    def current(self) -> tuple[bytes, bytes]:
        try:
            if (pair := self._read()) != self._seen:
                self._seen = pair
                self._verify()
                self._pair = pair
        except (BloomlinkError, OSError) as error:
            log.warning("certificate_ignored", extra={"facts": {"reason": str(error)}})
        return self._pair

    def _read(self) -> tuple[bytes, bytes]:
        return self._key.read_bytes(), self._certificate.read_bytes()

    def _verify(self) -> None:
        """Check the files by a TLS handshake in memory, with an owner's trust root."""
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
        try:
            server.load_cert_chain(self._certificate, self._key, "")
            client.load_verify_locations(cadata=self.trust_root)
            owner = client.wrap_bio(down, up, server_hostname=self._host)
            linker = server.wrap_bio(up, down, server_side=True)
            for side in (owner, linker) * 3:
                with suppress(ssl.SSLWantReadError):
                    side.do_handshake()
        except ssl.SSLCertVerificationError as error:
            raise BloomlinkError(
                f"Owners would refuse {self._certificate}: {error.verify_message.rstrip('.')}. "
                f"It must be valid for {self._host} (see --public-address), under --trust-root."
            ) from None
        except ssl.SSLError:
            raise BloomlinkError(
                f"{self._certificate} and {self._key} are not a server certificate and its key. "
                "Both must be PEM, and the key must have no passphrase."
            ) from None


def read_roots(path: Path) -> str:
    """The file's certificates, and nothing else: a key in the same file must not reach invites."""
    try:
        roots = x509.load_pem_x509_certificates(path.read_bytes())
    except ValueError:
        raise BloomlinkError(f"{path} holds no PEM certificate. Name the authority's.") from None
    return b"".join(root.public_bytes(Encoding.PEM) for root in roots).decode()


def server_credentials(identity: Identity, client_root: Path | None) -> grpc.ServerCredentials:
    """gRPC asks for the certificate before each handshake."""
    client_roots = read_roots(client_root).encode() if client_root else None
    presented = identity.current()

    def configuration() -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration([presented], client_roots)

    def renewal() -> grpc.ServerCertificateConfiguration | None:
        nonlocal presented
        if (pair := identity.current()) == presented:
            return None
        presented = pair
        log.info("certificate_renewed", extra={"facts": {"until": expiry(pair[1]).isoformat()}})
        return configuration()

    return grpc.dynamic_ssl_server_credentials(
        configuration(),
        renewal,  # type: ignore[arg-type]  # the stubs forget that None means no change
        require_client_authentication=client_roots is not None,
    )
