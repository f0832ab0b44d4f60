"""Certificates and proxies."""

import base64
import os
import select
import socket
import socketserver
import ssl
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bloomlink_common.channel import Route
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.transport.client import Client
from bloomlink_linker.service.authority import Authority
from tests.commands import fail, succeed
from tests.linkers import Linker, eventually


def presented(linker):
    host, port = linker.address.split(":")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(socket.create_connection((host, int(port)), 30)) as connection:
        return ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True))


def client_certificate(folder, name):
    """Self-signed, so it is its own root."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    route, pem = Route(None, folder / f"{name}.pem", folder / name), serialization.Encoding.PEM
    route.certificate.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    route.key.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return route


def test_an_owner_refuses_a_certificate_that_the_invite_does_not_pin(finished, tmp_path):
    other = Authority(tmp_path / "other.pem").trust_root
    invite = replace(load_invite(finished.invite("a")), trust_root=other)
    with pytest.raises(BloomlinkError, match="does not vouch"):
        Client(invite, Route()).status()


def test_certificates_renew_under_the_same_invite(tmp_path):
    with Linker(tmp_path, "--certificate-days", 2 / 86_400) as linker:
        project, first = linker.project(), presented(linker)
        end = x509.load_pem_x509_certificate(first.encode()).not_valid_after_utc
        eventually(lambda: datetime.now(UTC) > end)
        assert project.client("a").status().waiting_for == ["a", "b"]
        assert presented(linker) != first


def test_an_operators_certificate_is_checked_served_and_reread(tmp_path):
    authority = Authority(tmp_path / "authority.pem")  # the file holds its key too
    certificate, key = tmp_path / "server.pem", tmp_path / "server.key"

    def issue(host):
        pair = authority.issue([host], timedelta(days=1))
        key.write_bytes(pair[0])
        certificate.write_bytes(pair[1])
        return pair[1].decode()

    own = ("--certificate", certificate, "--key", key, "--trust-root", tmp_path / "authority.pem")
    linker = Linker(tmp_path, *own)
    issue("elsewhere.invalid")
    assert "Owners would refuse" in linker.fail("serve", "--listen", "127.0.0.1:0", *own)
    first = issue("127.0.0.1")
    with linker:
        project = linker.project()
        assert load_invite(project.invite("a")).trust_root == authority.trust_root
        issue("elsewhere.invalid")
        assert presented(linker) == first
        assert issue("127.0.0.1") == presented(linker)
        assert project.submit("a")[0].rows == 60


def test_client_certificates_can_be_demanded_and_a_public_address_named(tmp_path):
    known, unknown = client_certificate(tmp_path, "known"), client_certificate(tmp_path, "unknown")
    options = ("--client-root", known.certificate, "--public-address", "localhost:1")
    with Linker(tmp_path, *options) as linker:
        invite = load_invite(linker.project().invite("a"))
        assert invite.address == "localhost:1"
        invite = replace(invite, address=linker.address)
        assert Client(invite, known).status().waiting_for == ["a", "b"]
        for route in (Route(), unknown):
            with pytest.raises(BloomlinkError, match="client --certificate"):
                Client(invite, replace(route, retry_for=0)).status()
        linker.succeed("health", "--certificate", known.certificate, "--key", known.key)


@pytest.fixture
def proxy(linker):
    """Tunnels to the linker, and to nowhere else."""
    host, port = linker.address.split(":")

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            request = self.request.recv(4096).decode()
            server.requests.append(request.split()[:2])
            if server.refusal and f"Basic {base64.b64encode(b'ann:p@ss').decode()}" not in request:
                self.request.sendall(b"HTTP/1.1 %d No\r\n\r\n" % server.refusal)
                return
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection((host, int(port))) as far:
                other = {far: self.request, self.request: far}
                while ready := select.select(list(other), [], [], 30)[0]:
                    if not (content := ready[0].recv(65_536)):
                        return
                    other[ready[0]].sendall(content)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.refusal = None
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_only_a_proxy_that_the_owner_names_is_used(linker, proxy):
    submit = linker.project().submit_arguments("a")
    ambient = dict.fromkeys(("grpc_proxy", "https_proxy", "http_proxy"), proxy.url)
    succeed(*submit, env={**os.environ, **ambient, "no_proxy": ""})
    assert not proxy.requests
    succeed(*submit, "--proxy", proxy.url, env={**os.environ, "no_proxy": "127.0.0.1"})
    assert proxy.requests[0] == ["CONNECT", linker.address]
    assert "http://HOST:PORT" in fail(*submit, "--proxy", proxy.url.replace("http", "socks5"))


def test_a_proxy_that_wants_credentials_says_so_and_takes_them(linker, proxy):
    submit, proxy.refusal = linker.project().submit_arguments("a"), 407
    assert "wants credentials" in fail(*submit, "--proxy", proxy.url)
    said = fail(*submit, "--proxy", proxy.url.replace("//", "//ann:wrong@"))
    assert "refused your credentials" in said and "wrong" not in said
    succeed(*submit, "--proxy", proxy.url.replace("//", "//ann:p%40ss@"))
    proxy.refusal = 403
    assert "HTTP 403" in fail(*submit, "--proxy", proxy.url)


def test_a_certificate_is_judged_through_a_proxy_too(finished, proxy, tmp_path):
    other = Authority(tmp_path / "other.pem").trust_root
    invite = replace(load_invite(finished.invite("a")), trust_root=other)
    with pytest.raises(BloomlinkError, match="does not vouch"):
        Client(invite, Route(proxy.url)).status()
