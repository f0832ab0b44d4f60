"""`owner secret`: making the secret, and passing it to the other owners."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.runtime.commandline import Force

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="secret", help="Make the secret, and pass it to the other owners.")

OwnKey = Annotated[Path, typer.Option(help="Your private key, from `owner secret keygen`.")]
SecretOut = Annotated[Path, typer.Option(help="The secret file to write.")]


@commands.command()
def new(out: SecretOut, force: Force = False) -> None:
    """Make a secret. One owner does this, once for each study."""
    from bloomlink_owner.secret.sharing import new_secret

    new_secret(out, force=force)
    print(f"Wrote {out}. Every owner needs it, and the linker must never have it.")
    print("To pass it on, see `owner secret seal --help`.")


@commands.command()
def keygen(
    out: Annotated[Path, typer.Option(help="The private key to write, such as a.private.")],
    force: Force = False,
) -> None:
    """Make your key pair, for sending or receiving a sealed secret."""
    from bloomlink_owner.secret.sharing import keygen

    digits = keygen(out, force=force)
    print(f"Wrote {out}, which stays with you, and {out.stem}.public, which anyone may see.")
    print(f"Fingerprint: {digits}")


@commands.command()
def fingerprint(key: OwnKey) -> None:
    """Print your fingerprint, to read out to another owner by phone."""
    from bloomlink_owner.secret.sharing import fingerprint

    print(f"Fingerprint: {fingerprint(key)}")


@commands.command()
def seal(
    secret: Annotated[Path, typer.Argument(help="The secret file.")],
    key: OwnKey,
    to: Annotated[list[Path], typer.Option(help="A recipient's public key. Repeat for each.")],
    fingerprint: Annotated[
        list[str], typer.Option(help="What a recipient read out by phone. Repeat for each.")
    ],
    out: Annotated[Path, typer.Option(help="The sealed file to write.")],
    force: Force = False,
) -> None:
    """Seal the secret to other owners' public keys, and sign it."""
    from bloomlink_owner.secret.sharing import seal_secret

    digits = seal_secret(secret, key, to, fingerprint, out, force=force)
    print(f"Wrote {out}. Anyone may carry it, the linker included.")
    print(f"Read your fingerprint to each recipient: {digits}")


@commands.command("open")
def open_sealed(
    sealed: Annotated[Path, typer.Argument(help="The sealed file.")],
    key: OwnKey,
    fingerprint: Annotated[str, typer.Option(help="What the sender read out by phone.")],
    out: SecretOut,
    force: Force = False,
) -> None:
    """Check who sealed a secret, and open it."""
    from bloomlink_owner.secret.sharing import open_secret

    open_secret(sealed, key, fingerprint, out, force=force)
    print(f"The sender's signature is good. Wrote {out}.")
