"""The commands in deploy/, taken from the files and run as local processes."""

import re
import tomllib
from contextlib import ExitStack
from graphlib import TopologicalSorter
from http.client import HTTPConnection

import polars as pl
import yaml

from bloomlink.evaluation import pairwise, read_truth
from tests.deploy.stand_ins import (
    DEPLOY,
    IMAGE_COMMAND,
    IMAGE_ENVIRONMENT,
    IMAGE_FOLDERS,
    IMAGE_HEALTH,
    ROOT,
    Ports,
    StandIn,
    instructions,
    output_of,
)


def container(folder, ports, name, service):
    mounts = {path: folder / f"own-{name}" / path[1:] for path in service["tmpfs"]}
    mounts["/var/lib/bloomlink"] = folder / f"own-{name}" / "volume"  # the image's VOLUME
    for volume, path, *_ in (mount.split(":") for mount in service["volumes"]):
        assert path in IMAGE_FOLDERS, "Root would own this volume"
        mounts[path] = folder / "volumes" / volume
    environment = IMAGE_ENVIRONMENT | service.get("environment", {})
    return StandIn(folder / name, ports, mounts, environment, service.get("working_dir", "/work"))


def compose_up(folder):
    """Start each service once those it depends on are ready, and return what each step printed."""
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    order = TopologicalSorter({name: s.get("depends_on", ()) for name, s in services.items()})
    order.prepare()
    ports, outputs = Ports(), {}
    with ExitStack() as running:
        while ready := order.get_ready():
            steps = {}
            for name in ready:
                service = services[name]
                box = container(folder, ports, name, service)
                words = service.get("entrypoint", []) + service["command"]
                command = [word.replace("$$", "$") for word in words]
                if probe := service["healthcheck"].get("test"):
                    running.enter_context(box.serving(command, probe[1:]))
                else:
                    steps[name] = running.enter_context(box.started(command))
            outputs |= {name: output_of(process) for name, process in steps.items()}
            order.done(*ready)
    return outputs


def test_compose_links_three_owners_and_keeps_the_secret_from_the_linker(tmp_path):
    outputs = compose_up(tmp_path)
    volumes = tmp_path / "volumes"
    fetched = {party: pl.read_csv(volumes / party / f"{party}.clusters.csv") for party in "abc"}
    truth = read_truth(volumes / "truth" / "truth.csv")
    entities = truth.entities({party: rows["id"] for party, rows in fetched.items()})
    assert pairwise(pl.concat(fetched.values())["cluster_id"], entities).f1 > 0.9
    assert "F1" in outputs["score"]
    secret = (volumes / "a" / "secret.key").read_bytes()
    holders = {
        file.relative_to(volumes).parts[0]
        for file in volumes.rglob("*")
        if file.is_file() and secret in file.read_bytes()
    }
    assert holders == {"a", "b", "c"}


def test_the_image_serves_and_its_health_check_notices_a_stop(tmp_path):
    mounts = {path: tmp_path / "image" / path[1:] for path in IMAGE_FOLDERS}
    box = StandIn(tmp_path / "root", Ports(), mounts, IMAGE_ENVIRONMENT)
    with box.serving(IMAGE_COMMAND, IMAGE_HEALTH):
        assert any(mounts["/var/lib/bloomlink"].iterdir())
    assert not box.passes(IMAGE_HEALTH)


def test_the_image_is_built_from_every_package_and_does_not_run_as_root():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    copied = {source for line in instructions("COPY") for source in line.split()[:-1]}
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for path in ("pyproject.toml", project["project"]["readme"], *packages):
        assert path in allowed
        assert path.split("/")[0] in copied
    assert int(instructions("USER")[-1].split(":")[0]) > 0


def test_the_systemd_unit_serves_with_the_options_in_the_guide(tmp_path):
    unit = (DEPLOY / "bloomlink-linker.service").read_text()

    def values(key):
        return re.findall(rf"^{key}=(.*)", unit, re.MULTILINE)

    guide = (ROOT / "docs" / "deploy.md").read_text()
    options = re.search(r'LINKER_OPTIONS="(.*?)"', guide)[1]
    command = values("ExecStart")[0].replace("$LINKER_OPTIONS", options).split()
    mounts = {
        f"/var/lib/{values('StateDirectory')[0]}": tmp_path / "state",
        f"/var/cache/{values('CacheDirectory')[0]}": tmp_path / "cache",
    }
    environment = dict(value.split("=") for value in values("Environment"))
    with StandIn(tmp_path / "root", Ports(), mounts, environment).serving(command, IMAGE_HEALTH):
        assert any((tmp_path / "state").iterdir())


def test_the_pod_passes_its_probes_and_keeps_its_state_on_the_claim(tmp_path):
    _, stateful_set = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    [linker] = stateful_set["spec"]["template"]["spec"]["containers"]
    [claim] = stateful_set["spec"]["volumeClaimTemplates"]
    mounts = {mount["mountPath"]: tmp_path / mount["name"] for mount in linker["volumeMounts"]}
    environment = IMAGE_ENVIRONMENT | {each["name"]: each["value"] for each in linker["env"]}
    box = StandIn(tmp_path / "root", Ports(), mounts, environment)
    start, *later = (
        linker[f"{kind}Probe"]["exec"]["command"] for kind in ("startup", "readiness", "liveness")
    )
    declared = {port["name"]: str(port["containerPort"]) for port in linker["ports"]}
    with box.serving(linker["command"] + linker["args"], start):
        assert all(map(box.passes, later))
        assert set(box.ports) == set(declared.values())
        metrics = HTTPConnection("127.0.0.1", box.ports[declared["metrics"]], timeout=30)
        metrics.request("GET", "/metrics")
        assert b"bloomlink_" in metrics.getresponse().read()
    assert any((tmp_path / claim["metadata"]["name"]).iterdir())
