"""Each peer's own Python environment, made from peers/NAME.txt on first use.

They live under $BLOOMLINK_PEERS, or .venv-peers in the checkout.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"


def peer_python(name: str) -> Path:
    """The interpreter that has the named peer installed."""
    home = Path(os.environ.get("BLOOMLINK_PEERS", PEERS.parents[1] / ".venv-peers")) / name
    python = home / "bin" / "python"
    if not home.exists():
        print(f"Installing {name} in {home}", file=sys.stderr)
        try:
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
            install = [python, "-m", "pip", "install", "--quiet", "--use-pep517", "-r"]
            subprocess.run([*install, PEERS / f"{name}.txt"], check=True, stdout=sys.stderr)
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)  # or the next run would take it for finished
            raise
    return python
