"""Each party's quotas: its open streams, its call rate, and how long a call may stall."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.settings import Quotas

_BURST_SECONDS = 5
"""A party may use this many seconds' worth of calls at once."""
_HEALTH_STREAMS = 64
"""Open health checks, which need no token. Beyond this many, the oldest are cancelled."""


class Busy(BloomlinkError):
    """A temporary refusal, which the client should retry."""


class Rate:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._free_at = 0.0

    @property
    def full(self) -> bool:
        return self._free_at <= time.monotonic()

    def allows(self) -> bool:
        now = time.monotonic()
        free_at = max(self._free_at, now) + 1 / self._per_second
        if free_at > now + _BURST_SECONDS:
            return False
        self._free_at = free_at
        return True


@dataclass(eq=False)
class Stream:
    cancel: Callable[[], object]
    waiting_since: float | None = None
    """When the server began to wait for the client, or None while it is not waiting."""

    @contextmanager
    def awaiting_client(self) -> Iterator[None]:
        self.waiting_since = time.monotonic()
        try:
            yield
        finally:
            self.waiting_since = None


@dataclass
class _Usage:
    rate: Rate
    streams: list[Stream] = field(default_factory=list)


class Admission:
    def __init__(self, quotas: Quotas) -> None:
        self._quotas = quotas
        self._lock = threading.Lock()
        self._usage: dict[object, _Usage] = {}

    @contextmanager
    def admitted(self, party: object | None, stream: Stream) -> Iterator[None]:
        """Count a call against its party's quotas, or raise Busy. A health check has no party."""
        with self._lock:
            usage = self._usage.setdefault(party, _Usage(Rate(self._quotas.calls_per_second)))
            if party is None:
                for oldest in usage.streams[:-_HEALTH_STREAMS]:  # a real check is never old
                    oldest.cancel()
            elif len(usage.streams) >= self._quotas.party_streams:
                raise Busy("This party has too many calls open. Wait for one to end.")
            elif not usage.rate.allows():
                raise Busy("This party is calling too often. Wait a few seconds.")
            usage.streams.append(stream)
        try:
            yield
        finally:
            with self._lock:
                usage.streams.remove(stream)

    def open_streams(self) -> list[Stream]:
        with self._lock:
            return [stream for usage in self._usage.values() for stream in usage.streams]

    def drop_stalled(self) -> None:
        overdue = time.monotonic() - self._quotas.stall_seconds
        for stream in self.open_streams():
            if (since := stream.waiting_since) is not None and since < overdue:
                stream.cancel()
        with self._lock:
            self._usage = {
                party: usage
                for party, usage in self._usage.items()
                if usage.streams or not usage.rate.full
            }
