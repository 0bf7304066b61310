import os

import pytest

from provider import Provider

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(autouse=True)
def own_folder_and_environment(tmp_path, tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        ours = name.startswith(("DESCRIBE_BATCH_", "VISION_", "OCR_", "AWS_", "RAY_ADDRESS"))
        if ours or name.upper().endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DESCRIBE_BATCH_CACHE", str(tmp_path / ".cache"))
    (models := tmp_path_factory.getbasetemp() / "models").mkdir(exist_ok=True)
    (tmp_path / ".cache").mkdir()
    (tmp_path / ".cache/models").symlink_to(models)  # deriving them takes each process a second
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def other_provider():
    server = Provider()
    yield server
    server.close()
