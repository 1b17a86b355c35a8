"""Installs the chart on a real API server. There is no node, so the test starts a pod itself."""

import base64
import json
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import PROVIDER, ROOT, converse, eventually, fetch, run, running

SECRETS = {
    "CLARIGATE_ADMIN_TOKEN": "the-admin-token-of-this-test",
    "CLARIGATE_LEDGER_URL": "postgres://postgres@127.0.0.1/postgres",
    "CLARIGATE_VALKEY_URL": "redis://127.0.0.1",
    "APP_KEY": "the-gateway-key-of-this-test",
}
CONFIG = f"""
[[provider]]
name = "main"
url = "http://{PROVIDER}/v1"

[[key]]
name = "app"
secret_env = "APP_KEY"
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    key, tokens, kubeconfig = tmp_path / "key.pem", tmp_path / "tokens.csv", tmp_path / "kubeconfig"
    run("openssl", "genrsa", "-out", key)
    tokens.write_text("token,admin,admin,system:masters\n")
    monkeypatch.setenv("KUBECONFIG", str(kubeconfig))
    monkeypatch.setenv("HOME", str(tmp_path))
    address = ["--server=https://127.0.0.1:6443", "--insecure-skip-tls-verify"]
    run("kubectl", "config", "set-cluster", "test", *address)
    run("kubectl", "config", "set-credentials", "admin", "--token=token")
    run("kubectl", "config", "set-context", "test", "--cluster=test", "--user=admin")
    run("kubectl", "config", "use-context", "test")
    server = [
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={tmp_path}",
        f"--token-auth-file={tokens}",
        "--service-account-issuer=test",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
    ]
    controllers = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--secure-port=0"]
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "cluster.log").open("w"))
        stack.enter_context(running("etcd", cwd=tmp_path, stderr=log))
        stack.enter_context(running("kube-apiserver", *server, stderr=log))
        eventually(lambda: run("kubectl", "get", "--raw", "/readyz"))
        stack.enter_context(running("kube-controller-manager", *controllers, stderr=log))
        yield


@pytest.fixture
def stores():
    postgres = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, "postgres")
        owner = {"user": "postgres", "cwd": folder}
        run(postgres / "initdb", "-D", "data", "-A", "trust", "-E", "UTF8", "--no-sync", **owner)
        run(postgres / "pg_ctl", "start", "-D", "data", "-l", "log", "-o", "-k '' -F", **owner)
        try:
            with running("valkey-server", "--save", "", cwd=folder):
                yield
        finally:
            run(postgres / "pg_ctl", "stop", "-D", "data", "-m", "immediate", **owner)


def get(*what):
    return json.loads(run("kubectl", "get", *what, "--output", "json"))


def environment(container):
    def secret(name):
        data = get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    [source] = container["envFrom"]
    env = secret(source["secretRef"]["name"])
    for variable in container["env"]:
        reference = variable["valueFrom"]["secretKeyRef"]
        env[variable["name"]] = secret(reference["name"])[reference["key"]]
    return env


def mounts(pod, folder):
    for volume in pod["volumes"]:
        (folder / volume["name"]).mkdir()
        os.chown(folder / volume["name"], 0, pod["securityContext"]["fsGroup"])
        (folder / volume["name"]).chmod(0o770)
        if source := volume.get("configMap"):
            for name, text in get("configmap", source["name"])["data"].items():
                (folder / volume["name"] / name).write_text(text)
    return {
        mount["mountPath"]: (folder / mount["name"], "ro" if mount.get("readOnly") else "rw")
        for mount in pod["containers"][0]["volumeMounts"]
    }


def test_its_pods_are_admitted_and_one_holds_a_conversation(cluster, stores, start, tmp_path):
    run("kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    literals = [f"--from-literal={name}={value}" for name, value in SECRETS.items()]
    run("kubectl", "create", "secret", "generic", "clarigate", *literals)
    (tmp_path / "clarigate.toml").write_text(CONFIG)
    chart = ["clarigate", ROOT / "deploy/helm/clarigate", "--set=image.repository=clarigate"]
    run("helm", "install", *chart)
    contract = ROOT / "config/contracts/rebook_order.toml"
    files = f"config={tmp_path / 'clarigate.toml'},contracts.rebook_order\\.toml={contract}"
    run("helm", "upgrade", *chart, "--set-file", files)

    def configured_pod():
        selector = get("service", "clarigate")["spec"]["selector"]
        labels = ",".join(f"{name}={value}" for name, value in selector.items())
        pods = [pod["spec"] for pod in get("pods", "--selector", labels)["items"]]
        return next((pod for pod in pods if "--contracts" in str(pod["containers"])), None)

    pod = eventually(configured_pod)
    [container] = pod["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    with start(container["args"], environment(container), mounts(pod, tmp_path)):
        for kind in ["startupProbe", "livenessProbe", "readinessProbe"]:
            probe = container[kind]["httpGet"]
            eventually(lambda probe=probe: fetch(ports[probe["port"]], probe["path"]))
        converse(SECRETS["APP_KEY"])
        metrics = fetch(ports["admin"], "/metrics", token=SECRETS["CLARIGATE_ADMIN_TOKEN"])
        assert "clarigate_shared_limits_up 1" in metrics and "clarigate_ledger_up 1" in metrics
    run("helm", "uninstall", "clarigate")
