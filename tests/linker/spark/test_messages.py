"""What a user is told when Spark cannot run. Most of these need no Spark."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.commands import fail
from tests.sparks import needs_spark

LINK = ("link", "a.enc", "--study", "study.toml", "--out", "out")
COMMANDS = [
    ("linker", LINK),
    ("linker", ("serve", "--state", "state", "--listen", "127.0.0.1:0")),
    ("owner", ("encode", "a", "--study", "study.toml", "--secret", "s.key", "--out", "a.enc")),
]


@pytest.mark.parametrize(("command", "arguments"), COMMANDS)
def test_without_pyspark_the_message_names_the_extra(command, arguments, tmp_path):
    hidden = "import sys; sys.modules['pyspark'] = None"
    script = f"{hidden}; from bloomlink_{command}.cli import main; main()"
    line = [sys.executable, "-c", script, *arguments, "--engine", "spark"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert done.stderr.endswith("pip install '.[spark]'\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not find_spec("pyspark"), reason="needs pyspark")
def test_without_java_the_message_names_it(tmp_path):
    environment = {**os.environ, "PATH": str(tmp_path), "JAVA_HOME": ""}
    message = fail("linker", *LINK, "--engine", "spark", cwd=tmp_path, env=environment)
    assert "Install Java 17" in message


def test_a_master_needs_the_spark_engine(tmp_path):
    assert "--engine spark" in fail("linker", *LINK, "--master", "local", cwd=tmp_path)


@needs_spark
def test_a_master_that_does_not_answer_is_named_at_once(encoded, tmp_path):
    _, paths = encoded("clk", 3_000, None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"spark://127.0.0.1:{deaf.getsockname()[1]}"
        arguments = (*LINK[:-1], tmp_path / "out", "--engine", "spark", "--master", url)
        message = fail("linker", *arguments, cwd=paths["a"].parent)
    assert f"No Spark master answers at {url}" in message
    assert not (tmp_path / "out").exists()


def test_a_url_needs_the_spark_engine_and_is_named_without_its_credentials(tmp_path):
    message = fail("linker", *LINK[:-1], "s3://key:se/cret@bucket/out?region=x", cwd=tmp_path)
    assert message.startswith("Error: s3://bucket/out is a URL. Pass --engine spark")


@needs_spark
def test_executors_without_bloomlink_are_named_as_the_cause(encoded, tmp_path):
    _, paths = encoded("clk", 3_000, None)
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
    python.chmod(0o700)
    arguments = (*LINK[:-1], tmp_path / "out", "--engine", "spark", "--master", "local")
    environment = {**os.environ, "PYSPARK_PYTHON": str(python)}
    message = fail("linker", *arguments, cwd=paths["a"].parent, env=environment)
    assert "No module named 'bloomlink_common'" in message and "PYSPARK_PYTHON" in message
