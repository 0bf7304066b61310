"""--tier batch against OGX, which others wrote. Only the model behind it is a mock."""

import sys
from collections import Counter
from pathlib import Path

import httpx
import pytest

import describe_batch
from describe_batch import TransientError
from describe_batch.providers.batches.anthropic import AnthropicBatches
from describe_batch.providers.batches.openai import OpenAiBatches
from helpers import many, run, table, wait_until
from provider import GOOD, Provider, Raw, Say, _answer, error
from servers import free_ports, serving

pytestmark = pytest.mark.parametrize("format", ["openai", "anthropic"])
APIS = {"openai": OpenAiBatches, "anthropic": AnthropicBatches}


class Model:
    """It answers with the hash of the image that it was shown."""

    def __init__(self):
        self.asked, self.rejects = Counter(), 0

    def __call__(self, seen):
        if seen.path == "/props":  # by which OGX knows a llama.cpp server
            return Raw(200, {"total_slots": 1})
        if seen.method == "GET":
            return Raw(200, {"object": "list", "data": [{"id": "seer", "object": "model"}]})
        if "count_tokens" in seen.path:
            return Raw(200, {"input_tokens": 1000})
        if self.rejects:
            self.rejects -= 1
            return error(400, "The image is not allowed.")
        self.asked[seen.sha256] += 1
        reply = _answer(seen.format, Say(f"{GOOD} {seen.sha256}"))
        reply |= {"id": "reply", "created": 1, "model": "seer"}
        if seen.format == "anthropic":
            return Raw(200, reply | {"content": reply["content"][1:], "role": "assistant"})
        reply["choices"][0]["message"]["role"], reply["choices"][0]["index"] = "assistant", 0
        reply["usage"]["total_tokens"] = 1100
        return Raw(200, reply | {"object": "chat.completion"})


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    (port,), home, provider = free_ports(1), tmp_path_factory.mktemp("ogx"), Provider(record=False)
    provider.script = Model()
    config = Path(__file__).with_name("ogx.yaml")
    command = [Path(sys.executable).with_name("ogx"), "run", config, "--port", port, "--insecure"]
    with serving(command, port, home / "log", HOME=home, MODEL_URL=provider.url):
        yield f"http://127.0.0.1:{port}", provider
    provider.close()


@pytest.fixture
def model(servers):
    servers[1].script = Model()
    return servers[1].script


@pytest.fixture
def night(servers, format):
    options = {"backend": format, "base_url": servers[0], "model": "mock/seer", "tier": "batch"}
    return lambda: run(mode="describe", price_in=1, price_out=10, **options)


def until_done(night):
    summaries = []
    wait_until(lambda: summaries.append(night()) or summaries[-1].exit_code != 3, 60)
    return summaries[-1]


def test_each_answer_comes_back_to_its_image_at_half_price(servers, model, night):
    many(5)
    assert night().requests_out == 5
    assert until_done(night).ok == 5
    assert all(row["description"].endswith(row["sha256"]) for row in table())
    assert list(model.asked.values()) == [1] * 5
    assert describe_batch.status("out").total_cost_usd == pytest.approx(5 * 0.001)
    assert httpx.get(f"{servers[0]}/v1/files").json()["data"] == []


def test_a_batch_whose_creation_went_unanswered_is_found(model, night, format, monkeypatch):
    create = APIS[format].create

    async def unanswered(*arguments):
        await create(*arguments)
        raise TransientError("connection_failed", "The connection was reset.")

    many(3)
    with monkeypatch.context() as patch:
        patch.setattr(APIS[format], "create", unanswered)
        assert night().exit_code == 3
    assert until_done(night).ok == 3
    assert list(model.asked.values()) == [1] * 3


def test_only_the_request_that_failed_is_sent_again(model, night):
    many(3)
    model.rejects = 1
    until_done(night)
    assert until_done(night).ok == 3
    assert list(model.asked.values()) == [1] * 3
