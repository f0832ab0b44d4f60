"""One formal name behind each nickname."""

from functools import cache

from nicknames import NickNamer


@cache
def roots() -> dict[str, str]:
    formal = NickNamer().nickname_lookup
    best: dict[str, str] = {}
    for name in sorted(formal, key=lambda name: (len(formal[name]), name)):
        best |= {nickname: name for nickname in formal[name] if len(nickname) < len(name)}
    return best
