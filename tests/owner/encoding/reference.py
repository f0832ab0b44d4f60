"""The encoding, one record and one bit at a time. A segment is an integer."""

import hmac
import math
import struct
from functools import cache

import polars as pl
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from bloomlink_common.study.vocabulary import split_feature
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.cleaning.roots import formal_names

ALPHABET = " abcdefghijklmnopqrstuvwxyz0123456789"


def symbol(character):
    return ALPHABET.index(character) if character in ALPHABET else 37


def bigrams(text):
    padded = [f" {word} " for word in text.split()]
    pairs = (word[i : i + 2] for word in padded for i in range(len(word) - 1))
    return {40 * symbol(a) + symbol(b) for a, b in pairs}


def positional(text):
    return {1600 + 40 * place + symbol(character) for place, character in enumerate(text)}


def date_tokens(text):
    tokens = {int(text[:3]), 1000 + int(text[3]), 1100 + int(text[4:6])}
    for base, month, day in ((1010, text[4], text[6]), (1030, text[5], text[7])):
        tokens |= {base + int(month), base + int(day) + (10 if day == month else 0)}
    return tokens


def token_groups(kind, value):
    """The groups share the insertions equally, and so do the tokens of a group."""
    value = (value or "")[:63]
    if not value:
        return []
    if kind == "street":
        number, _, name = value.partition(" ")
        return [group for group in (positional(number), bigrams(name)) if group]
    if kind in ("birth_date", "mother_birth_date", "death_date"):
        return [date_tokens(value)]
    if kind in ("middle", "sex", "suffix", "birth_order"):
        return [positional(value[0])]
    if kind == "phone":
        return [positional(value[::-1])]
    coded = kind in ("place", "region", "birth_place") and value.isdigit()
    return [positional(value) if coded or kind in ("postcode", "identifier") else bigrams(value)]


@cache
def cipher(key):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor()


def aes(key, low, high):
    return struct.unpack("<2Q", cipher(key).update(struct.pack("<2Q", low, high)))


@cache
def shuffle(key, count):
    return sorted(range(count), key=lambda i: aes(key, i, 0)[0])


@cache
def coprime(length):
    return [step for step in range(length) if math.gcd(step, length) == 1]


def positions(key, kind, value, length, share=1.0, hashes=None, hashing="independent"):
    groups, found = token_groups(kind, value), set()
    for group in groups:
        for token in group:
            h1, h2, h3, fraction = struct.unpack("<4I", struct.pack("<2Q", *aes(key, token, 0)))
            h2 = coprime(length)[h2 % len(coprime(length))]
            part = round(share * length * math.log(2) * 2**32) // (len(groups) * len(group))
            for i in range(1, (hashes or (part + fraction) >> 32) + 1):
                position = {
                    "independent": aes(key, token, i)[0],
                    "double": h1 + i * h2,
                    "triple": h1 + i * h2 + i * (i - 1) // 2 * h3,
                    "enhanced": h1 + i * h2 + (i**3 - i) // 6,
                }[hashing]
                found.add(position % length)
    return found


def digest(key, value):
    message = struct.pack("<I", len(value)) + value.encode()
    chain = Cipher(algorithms.AES(key), modes.CBC(bytes(16))).encryptor()
    return struct.unpack("<2Q", chain.update(message + bytes(-len(message) % 16))[-16:])


def integer(bits):
    return sum(1 << bit for bit in bits)


def exchange(left, right, switches):
    for i in range(len(left)):
        if switches >> i & 1:
            left[i], right[i] = right[i], left[i]


def lock(bits, stream):
    words, locked = [bits[at : at + 64] for at in range(0, len(bits), 64)], 0
    for number, word in enumerate(words):
        if number + 1 < len(words):
            exchange(word, words[number + 1], next(stream))
        switches = next(stream) | next(stream) << 64 | next(stream) << 128
        low, high = word[:32], word[32:]
        for stage in range(6):
            exchange(low, high, switches >> 32 * stage)
            high = high[-(2**stage) :] + high[: -(2**stage)]
        shuffled = integer(i for i, bit in enumerate(low + high) if bit)
        locked |= (shuffled ^ next(stream)) << 64 * number
    return locked


class Reference:
    def __init__(self, study, secret):
        self.study = study
        self.extracted = hmac.digest(study.digest, secret, "sha256")

    def key(self, purpose):
        return hmac.digest(self.extracted, f"bloomlink/{purpose}\x01".encode(), "sha256")

    def segments(self, person):
        found = [self.filter(n, spec, person) for n, spec in enumerate(self.study.filters)]
        for number, anchor in enumerate(self.study.anchors):
            found += self.anchor(number, anchor, person)
        return found

    def filter(self, number, spec, person):
        total = sum(spec.weights.values())
        shares = {name: spec.weights[name] / total for name in sorted(spec.weights)}
        names = ("given", "family") if {"given", "family"} <= set(shares) else ()

        def hashed(name, length, share):
            key = self.key(f"filter/{number}/tokens/{'given' if name in names else name}")
            kind, hashing = self.study.kinds[name], self.study.hashing
            return positions(key, kind, person[name], length, share, spec.hashes, hashing)

        order = shuffle(self.key(f"filter/{number}/shuffle"), spec.bits * spec.xor)
        if spec.sample:
            sampled, reached = [], 0.0
            for name, share in shares.items():
                reached += share
                count = round(spec.bits * reached) - len(sampled)
                length = max(1, round(count / spec.sample))
                kept = shuffle(self.key(f"filter/{number}/sample/{name}"), length)[:count]
                bloom = hashed(name, length, 1.0)
                sampled += [position in bloom for position in kept]
            return integer(order[i] for i, bit in enumerate(sampled) if bit)
        if spec.xor == 1:
            return integer(set().union(*(hashed(n, spec.bits, s) for n, s in shares.items())))
        if any(not person[name] for name, share in shares.items() if share >= 0.1):
            return 0
        shares |= dict.fromkeys(names, sum(shares[name] for name in names) / 2)
        segment = 0
        for position in set().union(*(hashed(n, len(order), s) for n, s in shares.items())):
            segment ^= 1 << order[position] % spec.bits
        return segment

    def anchor(self, number, anchor, person):
        low = high = 0
        for feature in anchor.on:
            name, form = split_feature(feature)
            value = pl.select(in_form(pl.lit(person[name], pl.String), form)).item()
            if not value:
                return [0] * (1 + len(anchor.compare) + bool(anchor.nicknames))
            if feature in ("given", "family") and {"given", "family"} <= set(anchor.on):
                feature = "given+family"
            a, b = digest(self.key(f"feature/{feature}"), value)
            low, high = (low + a) % 2**64, (high + b) % 2**64
        key, bits = self.key(f"anchor/{number}"), self.study.locked_bits
        stream = (word for block in range(99) for word in aes(key, low, (high + block) % 2**64))
        found = [next(stream)]
        for name in anchor.compare:
            bloom = self.locked(name, person[name])
            locked = lock([bit in bloom for bit in range(bits)], stream)
            found.append(locked if bloom else 0)
        if anchor.nicknames:
            found.append(self.tags(anchor.nicknames, person[anchor.nicknames], stream))
        return found

    def tags(self, name, value, stream):
        if not value:
            return 0
        key, mask, factor = self.key(f"formal/{name}"), next(stream), next(stream) | 1
        if value in formal_names():
            spare = [f"{value} {n}" for n in range(5)]
            formal = [digest(key, each)[0] for each in [*formal_names()[value], *spare][:5]]
        else:
            first, step = digest(key, value)
            formal = [(first + n * step) % 2**64 for n in range(5)]
        tags = sorted((each ^ mask) * factor % 2**64 >> 52 for each in formal)
        return sum(tag << 12 * place for place, tag in enumerate(tags))

    def locked(self, name, value):
        key = self.key(f"locked/{name}")
        return positions(key, self.study.kinds[name], value, self.study.locked_bits)
