"""Starting, running and stopping the server."""

import resource
import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from bloomlink_common.channel import TRANSPORT_OPTIONS, grpc  # first: it configures gRPC

# isort: split
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.v1 import linker_pb2, linker_pb2_grpc
from bloomlink_linker.service import audit, lifecycle, store, telemetry, tls
from bloomlink_linker.service.admission import Admission
from bloomlink_linker.service.authority import Authority
from bloomlink_linker.service.endpoint import (
    ANY_HOST,
    Endpoint,
    load_endpoint,
    save_endpoint,
    split_address,
)
from bloomlink_linker.service.handlers import Linker
from bloomlink_linker.service.interceptor import Interceptor
from bloomlink_linker.service.runner import Runner
from bloomlink_linker.service.settings import Settings, Trust
from bloomlink_linker.service.state import State

_SERVICE = linker_pb2.DESCRIPTOR.services_by_name["Linker"].full_name
_TICK_SECONDS = 0.5
_GRACE_SECONDS = 5
_OPTIONS = (
    *TRANSPORT_OPTIONS,
    ("grpc.so_reuseport", 0),
    ("grpc.max_concurrent_streams", 32),
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", 120_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)


def serve(folder: Path, settings: Settings, ready: Callable[[Endpoint], None]) -> None:
    """Serve until SIGTERM or SIGINT."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From another thread, because this one may hold the event's lock when the signal comes.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    split_address(settings.listen, "--listen")
    _allow_open_files()
    state = State(folder, create=True)
    with state.serving():
        store.recover(state)
        server = _Server(state, settings)
        try:
            ready(server.start())
            while not stop.is_set():
                server.tick()
                stop.wait(_TICK_SECONDS)
        finally:
            server.stop()


class _Server:
    def __init__(self, state: State, settings: Settings) -> None:
        self._state, self._settings = state, settings
        self._admission = Admission(settings.quotas)
        self._runner = Runner(state, settings.options, settings.jobs)
        self._health = health.HealthServicer(experimental_non_blocking=False)
        self._grpc = grpc.server(
            ThreadPoolExecutor(limits.MAX_OPEN_STREAMS),
            interceptors=[Interceptor(state, self._admission)],
            options=_OPTIONS,
            maximum_concurrent_rpcs=limits.MAX_OPEN_STREAMS,
        )
        linker = Linker(state, self._runner, settings.quotas.rows)
        linker_pb2_grpc.add_LinkerServicer_to_server(linker, self._grpc)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        services = (_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(services, self._grpc)
        self._health.set(_SERVICE, "SERVING")
        self._started = False

    def start(self) -> Endpoint:
        settings, state = self._settings, self._state
        host, port = split_address(settings.listen)
        public_host = socket.gethostname() if host in ANY_HOST else host
        if settings.public_address:
            public_host, _ = split_address(settings.public_address, "--public-address")
        identity = _identity(state, settings.trust, public_host, ANY_HOST.get(host, host))
        port = self._bind(host, port, tls.server_credentials(identity, settings.trust.client_root))
        address = settings.public_address or f"{public_host}:{port}"
        endpoint = Endpoint(f"{host}:{port}", address, identity.trust_root)
        metrics = settings.metrics and telemetry.serve_metrics(
            settings.metrics,
            state,
            lambda: len(self._admission.open_streams()),
            lambda: tls.expiry(identity.current()[1]).timestamp(),
        )
        telemetry.log_json()
        lifecycle.expire(state)
        self._grpc.start()
        self._started = True
        with state.transaction():
            save_endpoint(state, endpoint)
            facts = {"listen": endpoint.listen, "address": address, "metrics": metrics}
            audit.record(state, "server_started", None, **facts)
        return endpoint

    def tick(self) -> None:
        """Drop stalled calls, start due jobs, keep the disk reserve, and expire projects."""
        try:
            self._admission.drop_stalled()
            self._runner.start_jobs()
            self._runner.keep_spare()
            self._state.keep_reserve()
            with self._runner.changed:
                if lifecycle.expire(self._state):
                    self._runner.changed.notify_all()
        except Exception:
            audit.log.exception("upkeep_failed")

    def stop(self) -> None:
        self._health.enter_graceful_shutdown()
        self._runner.stop()
        if self._started:
            self._grpc.stop(_GRACE_SECONDS).wait()
            audit.note(self._state, "server_stopped")

    def _bind(self, host: str, port: int, credentials: grpc.ServerCredentials) -> int:
        """For port 0, try the port of the last start first, so that invites stay valid."""
        if not port and (last := load_endpoint(self._state)):
            with suppress(BloomlinkError):
                return self._bind(host, split_address(last.listen)[1], credentials)
        try:
            return self._grpc.add_secure_port(f"{host}:{port}", credentials)
        except RuntimeError:
            raise BloomlinkError(
                f"Cannot listen on {host}:{port}: the port is taken, or the address is not this "
                "machine's. Choose another with --listen."
            ) from None


def _allow_open_files() -> None:
    """Raise the limit on open files: each call can hold a socket, a file and the database."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8 * limits.MAX_OPEN_STREAMS
    if 0 <= soft < wanted:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
        )


def _identity(state: State, trust: Trust, public_host: str, host: str) -> tls.Identity:
    if trust.certificate and trust.key and trust.trust_root:
        return tls.SuppliedIdentity(trust.certificate, trust.key, trust.trust_root, public_host)
    if trust.certificate or trust.key or trust.trust_root:
        raise BloomlinkError("--certificate, --key and --trust-root go together. Give all three.")
    hosts = (public_host, host, "localhost", *ANY_HOST.values())
    life = timedelta(days=trust.certificate_days)
    return tls.IssuedIdentity(Authority(state.tls / "authority.pem"), hosts, life)
