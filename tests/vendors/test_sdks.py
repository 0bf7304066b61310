"""Our requests, and the replies of our stand-ins, are what the vendors' own SDKs know."""

import io
import json
from collections.abc import Iterator

import anthropic
import openai
import pytest
from anthropic.types.messages import batch_create_params
from google import genai
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import BaseModel, TypeAdapter

from batch_provider import Batches
from helpers import describe, many
from provider import GOOD


@pytest.fixture
def vendor(provider):
    return Batches(provider)


def submitted(vendor, format):
    """The request that created a batch of two images, which has ended."""
    assert describe(vendor.provider, many(2), format, tier="batch").requests_out == 2
    vendor.end()
    return next(filter(vendor.is_creation, vendor.provider.seen))


def walked(value):
    """Pydantic checks the items of a list only as they are taken."""
    if isinstance(value, dict):
        return {key: walked(item) for key, item in value.items()}
    return list(map(walked, value)) if isinstance(value, list | Iterator) else value


def is_valid(body, kind):
    """An unknown field is dropped in silence, so the result is compared."""
    adapter = TypeAdapter(kind)
    return walked(adapter.validate_python(body)) == body


def unknown_fields(value):
    if isinstance(value, BaseModel):
        return [*(value.model_extra or ()), *unknown_fields(list(vars(value).values()))]
    return [n for item in value for n in unknown_fields(item)] if isinstance(value, list) else []


def test_openai(vendor):
    assert is_valid(submitted(vendor, "openai").body, openai.types.BatchCreateParams)
    assert all(is_valid(seen.body, CompletionCreateParamsNonStreaming) for seen in vendor.submitted)
    client = openai.OpenAI(api_key="none", base_url=f"{vendor.provider.url}/v1")
    (batch,) = client.batches.list()
    assert (batch.status, unknown_fields(batch)) == ("completed", [])
    lines = client.files.content(batch.output_file_id).text.splitlines()
    reply = openai.types.chat.ChatCompletion.construct(**json.loads(lines[0])["response"]["body"])
    assert (reply.choices[0].message.content, unknown_fields(reply)) == (GOOD, [])


def test_openai_flex(provider):
    describe(provider, many(1), tier="flex")
    (seen,) = provider.seen
    assert seen.body["service_tier"] == "flex"
    assert is_valid(seen.body, CompletionCreateParamsNonStreaming)


def test_anthropic(vendor):
    requests = submitted(vendor, "anthropic").body["requests"]
    assert all(is_valid(request, batch_create_params.Request) for request in requests)
    batches = anthropic.Anthropic(api_key="none", base_url=vendor.provider.url).messages.batches
    (batch,) = batches.list()
    assert (batch.request_counts.succeeded, unknown_fields(batch)) == (2, [])
    results = list(batches.results(batch.id))
    assert [entry.result.message.content[-1].text for entry in results] == [GOOD, GOOD]
    assert unknown_fields(results) == []


def at(vendor):
    return {"base_url": vendor.provider.url, "api_version": "v1beta"}


def test_gemini(vendor):
    ours = submitted(vendor, "gemini")
    for body in (seen.body for seen in vendor.submitted):
        for content in [body.pop("systemInstruction"), *body.pop("contents")]:
            genai.types.Content.model_validate_json(json.dumps(content))
        genai.types.GenerationConfig.model_validate(body.pop("generationConfig"))
        assert body == {}
    client = genai.Client(api_key="none", http_options=at(vendor))
    (job,) = client.batches.list()
    assert job.state == genai.types.JobState.JOB_STATE_SUCCEEDED
    line = json.loads(client.files.download(file=job.dest.file_name).splitlines()[0])
    assert genai.types.GenerateContentResponse.model_validate(line["response"]).text == GOOD

    # The SDK creates the same batch with the same request.
    about = ours.body["batch"]
    name = {"display_name": about["displayName"]}
    client.batches.create(model="seer", src=about["inputConfig"]["fileName"], config=name)
    theirs = vendor.provider.seen[-1]
    assert (theirs.path, theirs.body) == (ours.path, ours.body)


def test_gemini_takes_an_upload_as_its_sdk_makes_one(vendor):
    def uploads():
        steps = [seen for seen in vendor.provider.seen if "/upload/" in seen.path][-2:]
        return [(s.path.partition("?")[0], s.headers["x-goog-upload-command"]) for s in steps]

    submitted(vendor, "gemini")
    ours = uploads()
    vendor.provider.seen.clear()
    client = genai.Client(api_key="none", http_options=at(vendor))
    about = {"mime_type": "application/jsonl", "display_name": "theirs"}
    assert client.files.upload(file=io.BytesIO(b"{}"), config=about).name.startswith("files/")
    assert uploads() == ours
