import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from pyarrow import fs

from helpers import wait_until
from servers import free_ports, private_ray, serving

KEY, SECRET = "test-access-key", "s3-secret-that-must-stay-out-of-logs"
RAY_LOGIN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": uuid.uuid4().hex}
TWO_NODES = """
import signal, sys
from ray.cluster_utils import Cluster
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
head = {"num_cpus": 1, "gcs_server_port": int(sys.argv[1])}
cluster = Cluster(True, head_node_args=head | {"include_dashboard": False})
cluster.add_node(num_cpus=1)
print("two nodes", flush=True)
signal.pause()
"""


class RayCluster:
    def __init__(self, process, address, logs):
        self.process, self.address, self.logs = process, address, logs

    def workers(self):
        """The process ids of our actors, among this cluster's own descendants."""
        listing = subprocess.check_output(["ps", "-eo", "pid,ppid,args"], text=True)
        processes = [line.split(None, 2) for line in listing.splitlines()[1:]]
        family = {str(self.process.pid)}
        for _ in range(3):
            family |= {pid for pid, parent, _ in processes if parent in family}
        return [int(p) for p, _, title in processes if p in family and "ray::_Worker" in title]


@pytest.fixture(autouse=True)
def ray_keeps_to_loopback(tmp_path, monkeypatch):
    for name, value in private_ray(tmp_path).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def _two_nodes(tmp_path_factory):
    home, (port,) = tmp_path_factory.mktemp("ray"), free_ports(1)
    # Ray's socket paths would be too long under pytest's folder.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as logs:
        command, log = [sys.executable, "-c", TWO_NODES, port], home / "log"
        with serving(
            command, port, log, RAY_TMPDIR=logs, **RAY_LOGIN, **private_ray(home)
        ) as process:
            wait_until(lambda: "two nodes" in log.read_text())
            yield RayCluster(process, f"127.0.0.1:{port}", Path(logs))


@pytest.fixture
def cluster(_two_nodes, monkeypatch):
    for name, value in {"RAY_ADDRESS": _two_nodes.address, **RAY_LOGIN}.items():
        monkeypatch.setenv(name, value)
    return _two_nodes


@pytest.fixture(scope="session")
def _s3_port(tmp_path_factory):
    folder, (port, *others) = tmp_path_factory.mktemp("s3"), free_ports(8)
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    if shutil.which("weed"):
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        services = ["s3.port.grpc"] + [
            f"{name}.port{kind}" for name in ("master", "volume", "filer") for kind in ("", ".grpc")
        ]
        command = [
            *("weed", "server", "-s3", "-ip=127.0.0.1", f"-dir={folder}", f"-s3.port={port}"),
            *(f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"),
            *("-volume.max=200", "-master.volumeSizeLimitMB=16", "-volume.preStopSeconds=0"),
            *(f"-{service}={other}" for service, other in zip(services, others, strict=True)),
        ]
    with serving(command, port, folder / "log"):
        yield port


class Bucket:
    def __init__(self):
        self.name = f"test-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.name}"
        self.files = fs.S3FileSystem(
            endpoint_override=os.environ["AWS_ENDPOINT_URL"],
            region="us-east-1",
            allow_bucket_creation=True,
        )
        self.files.create_dir(self.name)

    def put(self, key, data):
        with self.files.open_output_stream(f"{self.name}/{key}") as file:
            file.write(data)

    def put_folder(self, folder):
        for path in Path(folder).iterdir():
            self.put(f"{folder}/{path.name}", path.read_bytes())
        return f"{self.url}/{folder}"


@pytest.fixture
def bucket(_s3_port, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{_s3_port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    return Bucket()
