"""The options of every command that drafts a study."""

from typing import Annotated

import typer

from bloomlink_common.study.vocabulary import Hashing, Scheme

SchemeOption = Annotated[
    Scheme,
    typer.Option(
        "--scheme",
        case_sensitive=False,
        help="How records are encoded. Any but diffused needs a linker that you fully trust.",
    ),
]
HashingOption = Annotated[
    Hashing,
    typer.Option("--hashing", case_sensitive=False, help="How a token's positions are found."),
]
Bits = Annotated[int | None, typer.Option(help="The length of each filter.")]
Hashes = Annotated[int | None, typer.Option(help="Positions for each token. Default: by weight.")]
Sample = Annotated[float | None, typer.Option(help="For rlb: the share of bits kept, such as 0.3.")]
Xor = Annotated[int | None, typer.Option(help="For diffused: the positions in each output bit.")]
