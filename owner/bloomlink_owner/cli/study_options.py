"""The options of every command that drafts a study."""

from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.study.vocabulary import Hashing, Scheme

if TYPE_CHECKING:
    from bloomlink_owner.drafting import Choices


def study_options(
    scheme: Annotated[
        Scheme,
        typer.Option(
            case_sensitive=False,
            help="How records are encoded. clk, rlb and abf need a linker that you fully trust.",
        ),
    ] = Scheme.ANCHORED,
    hashing: Annotated[
        Hashing, typer.Option(case_sensitive=False, help="How a token's positions are found.")
    ] = Hashing.INDEPENDENT,
    bits: Annotated[int | None, typer.Option(help="The length of each filter.")] = None,
    hashes: Annotated[
        int | None, typer.Option(help="Positions for each token. Default: by weight.")
    ] = None,
    sample: Annotated[
        float | None, typer.Option(help="For rlb: the share of bits kept, such as 0.3.")
    ] = None,
    xor: Annotated[
        int | None,
        typer.Option(help="Add a diffused filter, each bit the XOR of so many. Usually 8."),
    ] = None,
) -> "Choices":
    from bloomlink_owner.drafting import Choices

    return Choices(scheme, hashing, bits, hashes, sample, xor)
