"""The image, the Kubernetes manifests and the alert rules."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from prometheus_client import generate_latest
from vinculum.workers.metrics import Metrics

from vinculum.digests import file_digest
from vinculum.kb.followed.blocks import Progress
from vinculum.kb.packs import write_pack
from vinculum.kb.snapshot import verify
from vinculum.stages.contracts import CONTRACTS
from vinculum.wikipedia.metrics import registry_of

DEPLOY = Path(__file__).parents[2] / "deploy"
# Of the volumes and security settings that the Restricted pod standard allows, those that the manifests may use.
VOLUME_KEYS = {"name", "configMap", "emptyDir", "ephemeral", "persistentVolumeClaim", "projected", "secret"}
SECURITY = {
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "readOnlyRootFilesystem": True,
}


def run(program, *arguments):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not on the PATH")
    result = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """With the optional archiver and follower."""
    folder = shutil.copytree(DEPLOY / "kubernetes", tmp_path_factory.mktemp("deploy") / "kubernetes")
    settings = folder / "kustomization.yaml"
    settings.write_text(settings.read_text().replace("  # - ", "  - "))
    return list(yaml.safe_load_all(run("kustomize", "build", folder)))


@pytest.fixture(scope="module")
def pods(objects):
    owners = (each for each in objects if each["kind"] in ("Deployment", "Job"))
    return {each["metadata"]["name"].removeprefix("vinculum-"): each["spec"]["template"]["spec"] for each in owners}


@pytest.mark.parametrize("name", [*CONTRACTS, "topics", "archiver", "follow"])
def test_each_pod_meets_the_restricted_standard(pods, name):
    pod = pods[name]
    assert not pod.keys() & {"hostNetwork", "hostPID", "hostIPC"}
    assert all(volume.keys() <= VOLUME_KEYS for volume in pod.get("volumes", []))
    for container in pod.get("initContainers", []) + pod["containers"]:
        assert pod.get("securityContext", {}) | container["securityContext"] == SECURITY
        assert not any("hostPort" in port for port in container.get("ports", []))


def test_just_the_stages_that_read_a_snapshot_fetch_one(pods):
    fetching = {name for name, pod in pods.items() if "initContainers" in pod}
    assert fetching == {
        "archiver",
        "follow",
        *(name for name, contract in CONTRACTS.items() if contract.reads_knowledge),
    }


def test_only_the_archiver_is_given_the_receivers_and_it_has_no_workers_probes(pods):
    assert [name for name, pod in pods.items() if "vinculum-archiver" in str(pod)] == ["archiver"]
    [archiver] = pods["archiver"]["containers"]
    assert {variable["name"] for variable in archiver["env"]} == {"VINCULUM_DB", "VINCULUM_KB"}
    assert "livenessProbe" not in archiver and "livenessProbe" in pods["types"]["containers"][0]


def test_one_follower_of_wikipedia_goes_before_the_next_comes(objects):
    [follow] = (each["spec"] for each in objects if each["metadata"]["name"] == "vinculum-follow")
    assert follow["strategy"] == {"type": "Recreate"}


def test_the_init_container_puts_the_snapshot_where_the_worker_reads_it(objects, pods, small_snapshot, tmp_path):
    [pull], [worker] = pods["mentions"]["initContainers"], pods["mentions"]["containers"]
    [mount] = pull["volumeMounts"]
    assert mount | {"readOnly": True} in worker["volumeMounts"]
    assert pull["image"] == worker["image"]

    def here(text):
        assert mount["mountPath"] in text
        return text.replace(mount["mountPath"], str(tmp_path))

    write_pack(small_snapshot, tmp_path / "kb.tar")
    settings = {"VINCULUM_KB_URL": str(tmp_path / "kb.tar"), "VINCULUM_KB_SHA256": file_digest(tmp_path / "kb.tar")}
    [config] = (each for each in objects if each["metadata"]["name"] == pull["envFrom"][0]["configMapRef"]["name"])
    assert config["data"].keys() == settings.keys()
    *command, out = pull["args"]
    subprocess.run([sys.executable, "-m", "vinculum", *command, here(out)], env=os.environ | settings, check=True)
    [kb] = (variable["value"] for variable in worker["env"] if variable["name"] == "VINCULUM_KB")
    assert verify(Path(here(kb))) == verify(small_snapshot)


def test_the_image_installs_the_pinned_versions():
    installs = re.findall(r"pip install .*", (DEPLOY / "Dockerfile").read_text())
    assert installs and all("--constraint /source/constraints.txt" in line for line in installs)
    assert "!constraints.txt" in (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()


def test_the_alert_rules_pass_promtool():
    run("promtool", "check", "rules", DEPLOY / "prometheus" / "alerts.yml")
    run("promtool", "test", "rules", DEPLOY / "prometheus" / "alerts.test.yml")


def test_the_alert_rules_use_metrics_that_are_served():
    used = set(re.findall(r"vinculum_\w+", (DEPLOY / "prometheus" / "alerts.yml").read_text()))
    served = set(re.findall(r"^(vinculum_\w+)\{", generate_latest(Metrics("mentions").registry).decode(), re.M))
    served |= {family.name for family in registry_of(Progress(3, 0, 0, [], None, "")).collect()}
    assert used and used <= served
