"""The single-image tools, in Python, on the command line and over MCP."""

import base64
import json
import os
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import describe_batch
from describe_batch import Settings
from helpers import COMMAND, cli, run, save
from provider import GOOD, STALL, Say, error

KEYS = """schema_version ok tool task model source sources result warnings raw_model_output
    error""".split()


@pytest.fixture
def shot():
    return save("shot.png", "Upload failed", "Code ERR_DISK_4410")


def test_every_kind_of_source_is_inspected_alike():
    encoded = base64.b64encode(save("a.jpg", "One").read_bytes()).decode()
    sources = {
        "a.jpg": "file",
        Path("a.jpg").absolute().as_uri(): "file",
        encoded: "base64",
        f"data:image/png;base64,{encoded}": "data_url",
    }
    for source, kind in sources.items():
        result = describe_batch.inspect(source)["result"]
        assert (result["source_type"], result["mime_type"], result["width"]) == (
            kind,
            "image/jpeg",
            640,
        )


def test_text_comes_with_true_boxes():
    save("a.png", (320, 80, "Right half"))
    (block,) = describe_batch.extract_text("a.png")["result"]["blocks"]
    assert (block["text"], block["confidence"]) == ("Right half", "high")
    assert block["bbox_normalized"] == pytest.approx([0.5, 0.53, 0.66, 0.67], abs=0.03)


def test_locally_ask_reads_but_a_question_needs_a_model(shot):
    assert "ERR_DISK_4410" in cli("ask", shot).stdout
    done = cli("ask", shot, "Why did it fail?", "--json")
    envelope = json.loads(done.stdout)
    assert (list(envelope), envelope["ok"], done.returncode) == (KEYS, False, 2)
    assert "VISION_BASE_URL" in envelope["error"]["message"]
    assert envelope["source"]["width"] == 640


def test_an_answer_is_cached_and_only_listed_structure_is_filled(provider, shot):
    provider.in_turn(
        Say("The disk is full.\n\n**Observations:**\n- A red alert\n\nUncertainties\n- Which disk")
    )
    settings = Settings(**provider.options())
    first, again = (
        describe_batch.ask(shot, "Why?", include_raw=True, settings=settings) for _ in range(2)
    )
    assert (first == again, len(provider.seen), first["model"]) == (True, 1, "seer")
    result = first["result"]
    assert (result["observations"], result["inferences"], result["uncertainties"]) == (
        [{"text": "A red alert"}],
        [],
        ["Which disk"],
    )
    assert first["raw_model_output"]["usage_metadata"]["total_tokens"] == 1100


def test_a_crop_is_cut_from_the_full_size_original(provider):
    save("big.png", (3100, 2100, "Small print"), size=(4000, 3000))
    assert cli("crop", "big.png", 0.75, 0.6, 0.25, 0.2, *provider.flags()).stdout.strip() == GOOD
    assert provider.seen[0].image.size == (1000, 600)
    assert "75.0% from the left" in provider.seen[0].prompt
    assert describe_batch.crop("big.png", 0.9, 0, 0.2, 1)["error"]["code"] == "INVALID_INPUT"


def test_compare_measures_locally_and_a_model_adds_the_summary(provider, shot):
    save("later.png", "Upload failed", "Code ERR_DISK_4411")
    result = describe_batch.compare([shot, "later.png"])["result"]
    assert (
        result["differences"][0]["description"]
        == '"Code ERR_DISK_4410" became "Code ERR_DISK_4411"'
    )
    assert (len(result["differences"]), result["same_elements"]) == (2, ["Upload failed"])
    assert describe_batch.compare([shot, shot])["result"]["differences"] == []
    for _ in range(2):
        remote = describe_batch.compare(
            [shot, "later.png"], settings=Settings(**provider.options())
        )
    assert remote["result"] == result | {"summary": GOOD}
    assert [len(seen.parts[2]) for seen in provider.seen] == [2]


@pytest.mark.parametrize(
    ("action", "code", "retryable"),
    [
        (STALL, "TIMEOUT", True),
        (error(500), "PROVIDER_ERROR", True),
        (error(401), "PROVIDER_ERROR", False),
        (Say("", "refused"), "PROVIDER_ERROR", False),
    ],
)
def test_provider_faults_are_envelopes(provider, shot, action, code, retryable):
    provider.in_turn(action)
    envelope = describe_batch.ask(
        shot, timeout=2, settings=Settings(retries=0, **provider.options())
    )
    assert (list(envelope), envelope["error"]["code"], envelope["error"]["retryable"]) == (
        KEYS,
        code,
        retryable,
    )


def over_mcp(environment, *calls):
    async def talk():
        server = StdioServerParameters(
            command=COMMAND, args=["mcp", "-o", "out"], env=os.environ | environment
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            results = [await client.call_tool(*call) for call in calls]
        envelopes = [json.loads(result.content[0].text) for result in results]
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert [result.is_error for result in results] == [not own["ok"] for own in envelopes]
        return {tool.name: tool.input_schema for tool in tools}, envelopes

    return anyio.run(talk)


def test_mcp_works_locally_and_keeps_to_the_allowed_paths(tmp_path, provider):
    allowed = save("in/shot.png", "Code ERR_DISK_4410").absolute()
    os.symlink(save("private.png", "Private").absolute(), "in/.link.png")
    run()
    tools, (text, link, url, found, capabilities) = over_mcp(
        {"VISION_ALLOWED_PATHS": str(allowed.parent)},
        ("vision_extract_text", {"image_source": str(allowed), "include_source_ref": True}),
        ("vision_inspect", {"image_source": str(allowed.with_name(".link.png"))}),
        (
            "vision_analyze",
            {"image_source": f"{provider.url}/a.png?token=secret", "include_source_ref": True},
        ),
        ("vision_search", {"query": "ERR_DISK_4410"}),
        ("vision_capabilities", {}),
    )
    assert (
        list(tools["vision_crop_analyze"]["properties"])
        == "image_source x y width height prompt task include_raw include_source_ref".split()
    )
    assert set(tools) == set(capabilities["result"]["tools"]) and len(tools) == 7
    assert (text["result"]["text"], text["source"]["source_ref"]) == (
        "Code ERR_DISK_4410",
        "shot.png",
    )
    assert (link["error"]["code"], url["error"]["code"], provider.seen) == (
        "SECURITY_ERROR",
        "SECURITY_ERROR",
        [],
    )
    assert found["result"]["hits"][0]["source"] == "in/shot.png"
    assert str(tmp_path) not in json.dumps(
        [text, link, found, capabilities]
    ) and "secret" not in json.dumps(url)


def test_mcp_uses_the_vision_and_ocr_variables(provider, other_provider):
    other_provider.in_turn(error(400))
    source = {"image_source": base64.b64encode(save("a.png", "One").read_bytes()).decode()}
    environment = {
        "VISION_BASE_URL": provider.url,
        "VISION_API_KEY": "main",
        "VISION_MODEL_ID": "seer",
        "VISION_SUPPORTS_IMAGE_DETAIL": "true",
        "OCR_ENABLED": "TRUE",
        "OCR_BASE_URL": other_provider.url,
    }
    _, (analysis, text) = over_mcp(
        environment, ("vision_analyze", source | {"detail": "low"}), ("vision_extract_text", source)
    )
    assert (analysis["result"]["summary"], analysis["raw_model_output"]) == (GOOD, None)
    assert b'"detail": "low"' in provider.seen[0].data
    assert (text["model"], text["warnings"]) == (
        "seer",
        ["fallback: ocr failed, so vision answered"],
    )
    assert "authorization" not in other_provider.seen[0].headers


def test_a_missing_key_is_a_fault_of_the_set_up_and_names_its_flag(provider, shot):
    provider.in_turn(error(401))
    done = cli("ask", shot, "--backend", "openai", "--base-url", provider.url, "--model", "m")
    assert done.returncode == 2 and "--api-key-env" in done.stderr


def test_compare_says_which_image_is_missing(shot):
    assert describe_batch.compare([shot, "gone.png"])["error"]["message"].startswith("Image 2: ")
