"""What holds for every wire format."""

import pytest

from helpers import describe, everything_stored, many, only_row, table
from provider import DRIP, FORMATS, GOOD, RESET, Raw, Say, error

pytestmark = pytest.mark.parametrize("format", FORMATS)


def test_a_good_answer_is_stored_with_its_usage(provider, format, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-of-mine")
    summary = describe(provider, many(1), format, api_key_env="MY_KEY", price_in=2, price_out=10)
    row, (seen,) = only_row(), provider.seen
    assert (row["status"], row["text"], row["backend"], row["model"]) == (
        "ok",
        GOOD,
        format,
        "seer",
    )
    assert (row["input_tokens"], row["output_tokens"], row["cost_usd"], summary.cost_usd) == (
        1000,
        100,
        0.003,
        0.003,
    )
    paths = {
        "openai": "/v1/chat/completions",
        "anthropic": "/v1/messages",
        "gemini": "/v1beta/models/seer:generateContent",
        "ollama": "/api/chat",
    }
    header = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(format, "authorization")
    assert (seen.path, seen.sha256) == (paths[format], row["sha256"])
    assert seen.headers[header].endswith("key-of-mine")
    assert b"temperature" not in seen.data


def test_a_cut_off_answer_gets_more_room_once(provider, format):
    provider.in_turn(Say("It shows a", "length"), Say(), Say("It shows a dialog that", "length"))
    describe(provider, many(1), format)
    assert [seen.max_tokens for seen in provider.seen] == [1024, 3072]
    assert (only_row()["text"], only_row()["output_tokens"]) == (GOOD, 200)
    describe(provider, many(2), format)
    assert (table()[1]["status"], table()[1]["error_code"], len(provider.seen)) == (
        "partial",
        "truncated",
        4,
    )


@pytest.mark.parametrize(
    ("action", "code"),
    [
        (Say("I'm sorry, but I can't help with that."), "refused"),
        (Say(""), "empty_answer"),
        (Raw(200, {"choices": [], "content": [], "candidates": []}), "bad_response"),
        (Raw(200, {"error": {"message": "Upstream fault"}}), "bad_response"),
        (Raw(200, b"<html>Gateway</html>"), "bad_response"),
        (Raw(502, b"<html>Bad gateway</html>"), "server_error"),
        (error(400, "Could not process image"), "request_rejected"),
        (DRIP, "timeout"),
    ],
)
def test_a_bad_answer_is_a_typed_failure_and_never_text(provider, format, action, code):
    provider.in_turn(action)
    assert describe(provider, many(1), format, retries=0, timeout=0.5).exit_code == 1
    assert (only_row()["error_code"], only_row()["text"], table("chunks")) == (code, None, [])


def test_passing_faults_are_retried(provider, format):
    provider.in_turn(
        error(529, headers={"Retry-After": "0"}),
        error(429, headers={"retry-after-ms": 5}),
        RESET,
        Say(),
    )
    describe(provider, many(1), format)
    assert (only_row()["status"], only_row()["attempts"]) == ("ok", 4)


def test_a_bad_key_stops_the_run_within_a_few_calls(provider, format, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key-of-mine")
    gemini = error(400, "API key not valid: key-of-mine", details=[{"reason": "API_KEY_INVALID"}])
    provider.in_turn(gemini if format == "gemini" else error(401, "Incorrect key key-of-mine"))
    summary = describe(provider, many(40), format, api_key_env="MY_KEY", concurrency=32)
    assert (summary.exit_code, summary.stopped, summary.pending) == (2, "auth_failed", 40)
    assert len(provider.seen) <= 3
    assert b"key-of-mine" not in everything_stored()
