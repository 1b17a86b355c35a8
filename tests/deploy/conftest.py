"""Builds the image, and starts it. `.ci/steps/deploy` runs this as root, in namespaces of its own.

CI's kernel has a cgroup layout that crun refuses, so the image is started in a chroot.
"""

import json
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import BINARY, PROVIDER, ROOT, eventually, fetch, run, running

CA_ROOTS = "/etc/ssl/certs/ca-certificates.crt"


@pytest.fixture(scope="session", autouse=True)
def provider():
    with running(BINARY, "demo", "--listen", PROVIDER, "--admin-listen", "127.0.0.1:8791"):
        eventually(lambda: fetch(8791, "/readyz"))
        yield


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """Its settings and its files. The base is made here, with what the real one offers."""
    folder = tmp_path_factory.mktemp("image")
    store = f'driver = "vfs"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"'
    (folder / "storage.conf").write_text(f"[storage]\n{store}")
    env = os.environ | {"CONTAINERS_STORAGE_CONF": str(folder / "storage.conf")}

    def buildah(*arguments):
        return run("buildah", *arguments, env=env)

    base = buildah("from", "scratch")
    libraries = re.findall(r"/\S+", run("ldd", BINARY))
    run("cp", "--dereference", "--parents", *libraries, CA_ROOTS, buildah("mount", base))
    *_, name = re.findall(r"^FROM (\S+)", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)
    buildah("commit", "--quiet", base, name)

    architecture = buildah("info", "--format", "{{.host.arch}}")
    run(ROOT / "deploy/release/image", "clarigate", f"{architecture}={BINARY}", env=env)
    container = buildah("from", "--pull-never", "clarigate")
    settings = json.loads(buildah("inspect", container))["OCIv1"]["config"]
    yield settings, Path(buildah("mount", container))
    shutil.rmtree(folder)


@pytest.fixture
def start(image, tmp_path):
    """Runs the entry point as the image's user, with no capabilities and a read-only root."""
    settings, files = image

    @contextmanager
    def start(arguments, env, mounts):
        root = tmp_path / "root"
        root.mkdir()
        for inside in mounts:
            (files / inside.lstrip("/")).mkdir(parents=True, exist_ok=True)
        run("mount", "--bind", "--read-only", files, root)
        for inside, (source, mode) in mounts.items():
            run("mount", "--bind", "--options", mode, source, root / inside.lstrip("/"))
        user, group = settings["User"].split(":")
        command = ["setpriv", "--no-new-privs", "unshare", "--root", root]
        command += ["--setuid", user, "--setgid", group, *settings["Entrypoint"], *arguments]
        env = dict(pair.split("=", 1) for pair in settings["Env"]) | env
        try:
            with running(*command, env=env) as child:
                yield child
        finally:
            run("umount", "--recursive", root)

    return start
