"""Three wire formats, against servers that we did not write."""

import re

import pytest

from describe_batch.errors import NOTES
from helpers import cli, only_row

QUESTION = "Describe the animal in this photo."  # so small a model gets lost in the full prompt


def describe(backend, url, model="seer"):
    flags = ["--backend", backend, "--base-url", url, "--model", model, "--prompt", QUESTION]
    return cli("in", "-o", "out", "--mode", "describe", "--no-upload", *flags)


@pytest.mark.parametrize(
    ("server", "backend", "path"),
    [("llama_cpp", "openai", "/v1"), ("llama_cpp", "anthropic", ""), ("ollama", "ollama", "")],
)
def test_a_photo_is_described(request, photo_of_a_cat, server, backend, path):
    done = describe(backend, request.getfixturevalue(server) + path)
    row = only_row()
    assert (done.returncode, row["status"], row["backend"]) == (0, "ok", backend), row
    assert re.search("cat|feline", row["description"].lower())
    assert row["input_tokens"] > 0


@pytest.mark.parametrize(
    ("model", "cause"), [("blind", "model_text_only"), ("absent", "model_not_found")]
)
def test_a_model_that_cannot_see_stops_the_backend(photo_of_a_cat, ollama, model, cause):
    done = describe("ollama", ollama, model)
    assert (done.returncode, NOTES[cause] in done.stderr) == (2, True), done.stderr
    assert not only_row()["description"]
