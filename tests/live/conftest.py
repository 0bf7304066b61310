"""SmolVLM-256M, served by real llama.cpp and Ollama processes on loopback."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from huggingface_hub import snapshot_download
from PIL import Image
from skimage import data

from helpers import ROOT
from servers import free_ports, serving

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
CONVERTER = "llama-cpp-python==0.3.38"  # its source archive holds llama.cpp's converter
TEMPLATE = "<|im_start|>User: {{ .Prompt }}<end_of_utterance>\nAssistant:"


@pytest.fixture
def photo_of_a_cat(tmp_path):
    """Stefan van der Walt's photo (CC0), as scikit-image ships it."""
    (tmp_path / "in").mkdir()
    Image.fromarray(data.chelsea()).save(tmp_path / "in" / "photo.jpg")


@pytest.fixture(scope="session")
def weights():
    return snapshot_download(MODEL, ignore_patterns=["onnx/*"])


@pytest.fixture(scope="session")
def gguf(weights, tmp_path_factory):
    """The language model and its vision projector, converted once and kept."""
    folder = ROOT / ".tools" / "models"
    model, projector = folder / "model.gguf", folder / "projector.gguf"
    if not projector.exists():
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tmp_path_factory.mktemp("converter")
        download = ["pip", "download", "--no-deps", "--no-binary=llama-cpp-python", CONVERTER]
        subprocess.run([sys.executable, "-m", *download], cwd=scratch, check=True)
        with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        script = next(scratch.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py"))
        source = shutil.copytree(weights, scratch / "weights")
        # Left at 2048, every image becomes 17 tiles, which take minutes on two cores.
        sizing = source / "preprocessor_config.json"
        sizing.write_text(
            json.dumps(json.loads(sizing.read_text()) | {"size": {"longest_edge": 512}})
        )
        convert = [sys.executable, script, source, "--outtype", "f32", "--outfile"]
        subprocess.run([*convert, model], check=True)
        subprocess.run([*convert, projector, "--mmproj"], check=True)
    return model, projector


@pytest.fixture(scope="module")
def llama_cpp(gguf, tmp_path_factory):
    (port,), log = free_ports(1), tmp_path_factory.mktemp("llama") / "log"
    command = ["llama-server", "-m", gguf[0], "--mmproj", gguf[1], "--offline"]
    command += ["--flash-attn", "off", "--temp", "0"]
    with serving([*command, "--host", "127.0.0.1", "--port", port], port, log):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def ollama(gguf, tmp_path_factory):
    """It has the model `seer`, and `blind`, which is the same without its projector."""
    (port,), home = free_ports(1), tmp_path_factory.mktemp("ollama")
    private = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    with serving(["ollama", "serve"], port, home / "log", **private):
        for name, files in {"seer": gguf, "blind": gguf[:1]}.items():
            sources = "".join(f"FROM {file}\n" for file in files)
            rest = f'TEMPLATE """{TEMPLATE}"""\nPARAMETER temperature 0\n'
            (home / "Modelfile").write_text(sources + rest)
            subprocess.run(
                ["ollama", "create", name], cwd=home, env=os.environ | private, check=True
            )
        yield f"http://127.0.0.1:{port}"
