"""Each file in deploy/ passes its own tool, which must also refuse a broken copy."""

import os
import shutil
import subprocess

import pytest

from tests.deploy.stand_ins import COMMANDS, DEPLOY

UNIT = "bloomlink-linker.service"


@pytest.mark.parametrize(
    ("name", "command", "right", "wrong"),
    [
        ("Dockerfile", "hadolint {}", "USER 10001:10001", "USER root"),
        ("compose.yaml", "docker-compose --file {} config --quiet", "  truth:\n", ""),
        (UNIT, "systemd-analyze verify --recursive-errors=no {}", "ProtectHome", "ProtectHouse"),
        (UNIT, "systemd-analyze security --offline=yes --threshold=20 {}", "User=bloomlink", ""),
        ("kubernetes.yaml", "kubernetes-validate --strict {}", "livenessProbe", "lifeProbe"),
    ],
)
def test_a_validator_accepts_the_file_and_refuses_a_broken_copy(
    tmp_path, name, command, right, wrong
):
    tool, *arguments = command.format(name).split()
    program = shutil.which(tool, path=f"{COMMANDS}{os.pathsep}{os.environ['PATH']}")
    if not program:
        pytest.skip(f"needs {tool}")
    text = (DEPLOY / name).read_text()
    if name == UNIT:  # systemd checks that the program exists
        text = text.replace("/opt/bloomlink/bin", str(COMMANDS))

    def validate(content):
        (tmp_path / name).write_text(content)
        return subprocess.run(
            [program, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120
        )

    done = validate(text)
    assert done.returncode == 0, done.stdout + done.stderr
    assert validate(text.replace(right, wrong)).returncode != 0
