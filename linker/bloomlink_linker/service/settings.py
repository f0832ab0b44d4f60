"""What an operator can set when starting the server."""

from dataclasses import dataclass, field
from pathlib import Path

from bloomlink_common import limits
from bloomlink_linker.options import Options


@dataclass(frozen=True)
class Trust:
    certificate: Path | None = None
    key: Path | None = None
    trust_root: Path | None = None
    client_root: Path | None = None
    certificate_days: float = 90


@dataclass(frozen=True)
class Quotas:
    rows: int = limits.MAX_UPLOAD_ROWS
    party_streams: int = limits.MAX_PARTY_STREAMS
    calls_per_second: int = limits.MAX_PARTY_CALLS_PER_SECOND
    stall_seconds: int = limits.MAX_STALL_SECONDS


@dataclass(frozen=True)
class Settings:
    listen: str = "127.0.0.1:7443"
    public_address: str | None = None
    metrics: str | None = None
    jobs: int = 2
    trust: Trust = field(default_factory=Trust)
    quotas: Quotas = field(default_factory=Quotas)
    options: Options = field(default_factory=Options)
