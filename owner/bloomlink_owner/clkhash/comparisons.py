"""A clkhash feature's comparison: the tokens of a text that is not empty."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bloomlink_common import limits
from bloomlink_owner.clkhash.formats import Part

Count = Annotated[int, Field(ge=1, le=limits.MAX_HASHES)]


class NgramComparison(Part):
    type: Literal["ngram"]
    n: Count
    positional: bool = False

    def tokens(self, text: str) -> list[str]:
        margin = " " * (self.n - 1)
        padded = margin + text + margin
        grams = [padded[at : at + self.n] for at in range(len(text) + len(margin))]
        return [f"{at} {gram}" for at, gram in enumerate(grams, 1)] if self.positional else grams


class ExactComparison(Part):
    type: Literal["exact"]

    def tokens(self, text: str) -> list[str]:
        return [text]


class NumericComparison(Part):
    """Vatsalan and Christen's neighbourhoods: the grid points on either side of a number."""

    type: Literal["numeric"]
    threshold_distance: Annotated[float, Field(gt=0, lt=1e100)]
    resolution: Count
    precision: Annotated[int, Field(ge=0, le=100, alias="fractional_precision")] = 0

    @property
    def step(self) -> int:
        return int(round(self.threshold_distance * 10**self.precision, 0))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.step:
            raise ValueError("thresholdDistance rounds to zero at this fractional_precision")
        return self

    def tokens(self, text: str) -> list[str]:
        below, excess = divmod(2 * self.resolution * self._scaled(text), self.step)
        nearest = below + (2 * excess >= self.step)
        points = range(nearest - self.resolution, nearest + self.resolution + 1)
        return [str(point * self.step) for point in points]

    def _scaled(self, text: str) -> int:
        scale: int = 10**self.precision
        try:
            return int(text) * scale
        except ValueError:
            return round(float(text) * scale) if self.precision else int(float(text))


Comparison = Annotated[
    NgramComparison | ExactComparison | NumericComparison, Field(discriminator="type")
]
