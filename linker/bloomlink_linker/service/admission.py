"""Each party's share of the server: its open streams, its call rate, and how long it may stall."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.settings import Quotas

_BURST_SECONDS = 5
_STRANGER_STREAMS = 64


class Busy(BloomlinkError):
    """A refusal that passes by itself."""


class Rate:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._free_at = 0.0

    @property
    def rested(self) -> bool:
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
    """When the server began to wait for the client, unless it is at work itself."""

    @contextmanager
    def awaiting_client(self) -> Iterator[None]:
        self.waiting_since = time.monotonic()
        try:
            yield
        finally:
            self.waiting_since = None


@dataclass
class _Share:
    rate: Rate
    streams: list[Stream] = field(default_factory=list)


class Admission:
    def __init__(self, quotas: Quotas) -> None:
        self._quotas = quotas
        self._lock = threading.Lock()
        self._shares: dict[object, _Share] = {}

    @contextmanager
    def admitted(self, party: object | None, stream: Stream) -> Iterator[None]:
        """Count a call during the block. A health check has no party."""
        with self._lock:
            share = self._shares.setdefault(party, _Share(Rate(self._quotas.calls_per_second)))
            if party is None:
                for oldest in share.streams[:-_STRANGER_STREAMS]:  # a real check is never old
                    oldest.cancel()
            elif len(share.streams) >= self._quotas.party_streams:
                raise Busy("This party has too many calls open. Wait for one to end.")
            elif not share.rate.allows():
                raise Busy("This party is calling too often. Wait a few seconds.")
            share.streams.append(stream)
        try:
            yield
        finally:
            with self._lock:
                share.streams.remove(stream)

    def open_streams(self) -> list[Stream]:
        with self._lock:
            return [stream for share in self._shares.values() for stream in share.streams]

    def drop_stalled(self) -> None:
        overdue = time.monotonic() - self._quotas.stall_seconds
        for stream in self.open_streams():
            if (since := stream.waiting_since) is not None and since < overdue:
                stream.cancel()
        with self._lock:
            self._shares = {
                party: share
                for party, share in self._shares.items()
                if share.streams or not share.rate.rested
            }
