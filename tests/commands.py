"""Running the installed commands as a user would."""

import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the labelled data")


def command_line(command, *arguments):
    return [str(Path(sys.executable).parent / command), *map(str, arguments)]


def attempt(command, *arguments, **options):
    return subprocess.run(
        command_line(command, *arguments), capture_output=True, text=True, timeout=600, **options
    )


def succeed(command, *arguments, **options):
    """What the command printed."""
    done = attempt(command, *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fail(command, *arguments, **options):
    """The command's message."""
    done = attempt(command, *arguments, **options)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr
