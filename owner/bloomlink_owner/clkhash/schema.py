"""A clkhash linkage schema, version 3."""

import base64
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study_file import first_fault
from bloomlink_owner.clkhash.comparisons import Comparison
from bloomlink_owner.clkhash.formats import Format, Part

Base64 = Annotated[bytes, AfterValidator(base64.b64decode)]
Insertions = Annotated[int, Field(ge=1, le=limits.MAX_SEGMENT_BITS)]

_MAX_BLAKE_KEY_BYTES = 64


class Strategy(Part):
    bits_per_token: Insertions | None = None
    bits_per_feature: Insertions | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.bits_per_token is None) == (self.bits_per_feature is None):
            raise ValueError("it needs either bitsPerToken or bitsPerFeature")
        return self

    def counts(self, tokens: int) -> list[int]:
        """How many positions each token sets. The first tokens take what does not divide."""
        each, extra = divmod(self.bits_per_feature or tokens * (self.bits_per_token or 0), tokens)
        return [each + (token < extra) for token in range(tokens)]


class Hash(Part):
    type: Literal["blakeHash", "doubleHash"]
    prevent_singularity: bool = Field(False, alias="prevent_singularity")


class MissingValue(Part):
    sentinel: str
    replace_with: str | None = None


class Hashing(Part):
    comparison: Comparison
    strategy: Strategy
    hash: Hash = Hash.model_validate({"type": "blakeHash"})
    missing_value: MissingValue | None = None


class Feature(Part):
    identifier: str
    ignored: bool = False
    format: Format | None = None
    hashing: Hashing | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.ignored or (self.format and self.hashing)):
            raise ValueError("a feature that is not ignored needs format and hashing")
        return self


class Derivation(Part):
    type: Literal["HKDF"]
    hash: Literal["SHA256", "SHA512"] = "SHA256"
    salt: Base64 | None = None
    info: Base64 | None = None
    key_size: Annotated[int, Field(ge=1)] = 64


class Settings(Part):
    bits: Annotated[int, Field(alias="l", ge=limits.MIN_SEGMENT_BITS, le=limits.MAX_SEGMENT_BITS)]
    kdf: Derivation
    # clkhash documents `xorFolds`, but reads only this spelling.
    folds: Annotated[int, Field(alias="xor_folds", ge=0, le=16)] = 0
    unread_folds: int = Field(0, alias="xorFolds")

    @property
    def unfolded_bits(self) -> int:
        return self.bits << self.folds


class Schema(Part):
    version: Literal[3]
    clk_config: Settings
    features: Annotated[tuple[Feature, ...], Field(min_length=1, max_length=limits.MAX_COLUMNS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        settings = self.clk_config
        hashes = {f.hashing.hash.type for f in self.features if f.hashing and not f.ignored}
        if not hashes:
            raise ValueError("every feature is ignored")
        if settings.unfolded_bits > limits.MAX_INNER_BITS:
            raise ValueError(f"a filter may take {limits.MAX_INNER_BITS} bits before folding")
        if "blakeHash" in hashes and (
            settings.bits.bit_count() != 1 or settings.kdf.key_size > _MAX_BLAKE_KEY_BYTES
        ):
            raise ValueError("blakeHash needs an l that is a power of two, and a keySize up to 64")
        if 2 * len(self.features) * settings.kdf.key_size > 255 * int(settings.kdf.hash[3:]) // 8:
            raise ValueError("HKDF cannot derive keys of this keySize for so many features")
        return self


def load_schema(path: Path) -> Schema:
    with path.open("rb") as file:
        content = file.read(limits.MAX_STUDY_BYTES)
    try:
        return Schema.model_validate_json(content)
    except ValidationError as error:
        raise BloomlinkError(
            f"{path} is not a clkhash schema of version 3: {first_fault(error)}. Mend it, or "
            "convert an older one with clkhash.schema.convert_to_latest_version."
        ) from None
