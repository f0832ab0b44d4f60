"""Local processes in place of containers: a folder stands for the root, and ports are loopback."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
COMMANDS = Path(sys.executable).parent


def instructions(name):
    """The arguments of each instruction of this kind in the Dockerfile."""
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{name} +(.*)", text, re.MULTILINE)


IMAGE_ENVIRONMENT = dict(word.split("=") for word in shlex.split(instructions("ENV")[0]))
IMAGE_FOLDERS = re.findall(r"/\S+", instructions("RUN")[-1].partition("install -d")[2])
IMAGE_COMMAND = json.loads(instructions("CMD")[0])
IMAGE_HEALTH = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])


class Ports(dict):
    """A free loopback port for each port that a file names."""

    def __missing__(self, port):
        with socket.create_server(("127.0.0.1", 0)) as free:
            return self.setdefault(port, free.getsockname()[1])


class StandIn:
    """`mounts` maps each absolute path that can be written to the folder that holds it."""

    def __init__(self, root, ports, mounts, environment, folder="/work"):
        self.root, self.ports = root, ports
        for path, volume in mounts.items():
            volume.mkdir(parents=True, exist_ok=True)
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            (root / path[1:]).symlink_to(volume)
        self.folder = root / folder[1:]
        self.folder.mkdir(parents=True, exist_ok=True)
        # The compile cache is the checkout's, to spare the tests a compilation in each stand-in.
        cache = Path(environment["NUMBA_CACHE_DIR"])
        assert any(map(cache.is_relative_to, mounts)), "Numba cannot write its cache"
        own = {k: self.local(v) for k, v in environment.items() if k != "NUMBA_CACHE_DIR"}
        self.environment = os.environ | own | {"PATH": f"{COMMANDS}:{os.defpath}"}

    def local(self, text):
        text = re.sub(r"(?<![\w.])/(?=(var|mnt|work|tmp)\b)", f"{self.root}/", text)
        text = re.sub(r"[\w.-]+:(\d{4})\b", lambda at: f"127.0.0.1:{self.ports[at[1]]}", text)
        return text.replace("/opt/bloomlink/bin", str(COMMANDS))

    @contextmanager
    def started(self, command):
        with subprocess.Popen(
            list(map(self.local, command)),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, 9)

    def passes(self, command):
        with self.started(command) as process:
            process.communicate(timeout=120)
            return process.returncode == 0

    @contextmanager
    def serving(self, command, probe):
        """Start a server and wait until the probe passes. Afterwards SIGTERM must stop it."""
        with self.started(command) as server:
            deadline = time.monotonic() + 120
            while not self.passes(probe):
                assert server.poll() is None, server.stdout.read()
                assert time.monotonic() < deadline, "The probe never passed"
            yield
            server.terminate()
            output_of(server)


def output_of(process):
    output, _ = process.communicate(timeout=600)
    assert process.returncode == 0, output
    return output
