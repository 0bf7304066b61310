"""Limits, faults that stop a backend, fallbacks, budgets and deadlines."""

import socket
from itertools import pairwise
from pathlib import Path

import pytest

from describe_batch import BackendEntry, Reply, SetupError, TransientError
from helpers import cli, describe, many, only_row, run, table
from provider import STALL, Say, error


def test_calls_in_flight_reach_but_never_pass_the_concurrency(provider):
    provider.in_turn(Say(delay=0.3))
    assert describe(provider, many(60), concurrency=12).ok == 60
    assert provider.most_in_flight == 12


def test_a_rate_limit_slows_everyone_and_fails_no_one(provider):
    admitted = []

    def script(seen):
        if sum(seen.time - time < 0.2 for time in admitted) >= 5:
            return error(429, headers={"Retry-After": "0.2"})
        admitted.append(seen.time)
        return Say()

    provider.script = script
    assert describe(provider, many(64), concurrency=64, retries=2).ok == 64
    assert len(provider.seen) < 4 * 64


@pytest.mark.parametrize("limit", [{"rpm": 600}, {"tpm": 660_000}])
def test_rpm_and_tpm_space_the_calls(provider, limit):
    describe(provider, many(8), **limit)
    assert provider.seen[-1].time - provider.seen[1].time > 0.45


@pytest.mark.parametrize(
    "fault",
    [error(429, headers={"retry-after-ms": 900}), error(429, details=[{"retryDelay": "0.9s"}])],
)
def test_the_servers_advice_on_waiting_is_followed(provider, fault):
    provider.in_turn(fault, Say())
    describe(provider, many(1))
    assert [later.time - first.time >= 0.9 for first, later in pairwise(provider.seen)] == [True]


@pytest.mark.parametrize(
    ("action", "stopped", "exit_code", "most_calls"),
    [
        (error(429, code="insufficient_quota"), "quota_exhausted", 3, 3),
        (
            error(429, details=[{"violations": [{"quotaId": "RequestsPerDay"}]}]),
            "quota_exhausted",
            3,
            3,
        ),
        (error(400, "Your credit balance is too low"), "quota_exhausted", 3, 3),
        (error(404, "The model does not exist"), "model_not_found", 2, 3),
        (error(500, "image input is not supported"), "model_text_only", 2, 3),
        (error(400, code="unsupported_parameter"), "bad_parameter", 2, 3),
        (Say("I cannot see any image in your message."), "model_text_only", 2, 6),
        (error(400, "Something about the request"), "bad_parameter", 2, 11),
        (error(503), "backend_down", 3, 16),
    ],
)
def test_a_broken_backend_stops_the_run_early(provider, action, stopped, exit_code, most_calls):
    provider.in_turn(action)
    summary = describe(provider, many(80), retries=1, concurrency=32)
    assert (summary.stopped, summary.exit_code) == (stopped, exit_code)
    assert len(provider.seen) <= most_calls
    assert summary.pending >= 70


def test_a_dead_server_leaves_everything_pending(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        summary = describe(
            provider, many(30), base_url=f"http://127.0.0.1:{unused.getsockname()[1]}", retries=1
        )
    assert (summary.stopped, summary.pending) == ("backend_down", 30)
    assert describe(provider).ok == 30


def test_faults_that_pass_do_not_stop_a_backend(provider):
    provider.script = lambda seen: (
        Say()
        if sum(other.data == seen.data for other in provider.seen) > 2
        else error(500, headers={"Retry-After": 0})
    )
    assert describe(provider, many(30)).ok == 30


def test_the_next_run_retries_a_passing_fault_by_itself(provider):
    provider.in_turn(error(500), Say())
    assert describe(provider, many(1), retries=0).failed == 1
    assert describe(provider).ok == 1


def test_a_bad_key_leaves_earlier_results_intact(provider):
    describe(provider, many(3))
    before = table()
    provider.in_turn(error(401))
    assert describe(provider, model="newer").exit_code == 2
    assert table() == before


def test_a_fallback_answers_and_the_row_says_so(provider, other_provider):
    Path("describe-batch.toml").write_text(
        f'backend = "first"\nfallback = ["second"]\nmode = "describe"\n'
        f'[backends.first]\nbase_url = "{provider.url}"\nmodel = "a"\n'
        f'[backends.second]\nprovider = "gemini"\nbase_url = "{other_provider.url}"\nmodel = "b"\n'
        "extra = { generationConfig = { temperature = 0.5 } }\n"
    )
    provider.in_turn(Say(), Say("", "refused"), error(402))
    assert cli(many(5), "-o", "out", "--concurrency", "1").returncode == 0
    assert (
        sorted((row["backend"], row["model"]) for row in table())
        == [("first", "a")] + [("second", "b")] * 4
    )
    config = other_provider.seen[0].body["generationConfig"]
    assert (config["maxOutputTokens"], config["temperature"]) == (1024, 0.5)
    assert len(provider.seen) == 3


def test_a_backend_of_ones_own_gets_retries_and_caching():
    class Mine:
        name, model, calls = "mine", "v1", 0

        async def ask(self, request):
            self.calls += 1
            if self.calls == 1:
                raise TransientError("server_error", "Warming up.", retry_after=0)
            return Reply(f"It is {request.images[0].width} pixels wide.", cost_usd=0.5)

    mine = Mine()
    for _ in range(2):
        run(many(1), mode="describe", backend=mine)
    assert (only_row()["text"], only_row()["cost_usd"], mine.calls) == (
        "It is 72 pixels wide.",
        0.5,
        2,
    )
    with pytest.raises(SetupError, match="--no-upload"):
        run(backend=mine, no_upload=True)


def test_a_backend_that_returns_no_reply_is_stopped_with_the_reason():
    class Mine:
        name, model = "mine", "v1"

        async def ask(self, request):
            return "A bare string."

    summary = run(many(3), mode="describe", backend=Mine())
    assert (summary.exit_code, summary.pending) == (2, 3)
    assert "must return a Reply, not str" in str(summary)


def test_max_cost_holds_with_calls_in_flight_and_the_next_run_goes_on(provider):
    provider.in_turn(Say(delay=0.05, usage=(5000, 1000)))
    capped = {"price_in": 1, "price_out": 5, "max_cost": 0.105, "concurrency": 32}
    summary = describe(provider, many(25), **capped)
    assert (summary.exit_code, summary.stopped, summary.ok, summary.pending) == (
        3,
        "budget",
        10,
        15,
    )
    assert (len(provider.seen), summary.cost_usd) == (10, 0.1)
    assert [describe(provider, **capped).exit_code for _ in range(2)] == [3, 0]
    assert len(provider.seen) == 25


def test_max_cost_needs_a_price_and_the_price_list_gives_one(provider):
    with pytest.raises(SetupError, match="--price-in"):
        describe(provider, many(1), max_cost=1)
    assert describe(provider).cost_usd is None
    assert describe(provider, model="gpt-4o", max_cost=1).cost_usd == pytest.approx(0.0035)


def test_a_dry_run_counts_and_changes_nothing(provider):
    many(2)
    assert describe(provider, dry_run=True).calls == 2
    assert not Path("out").exists()
    describe(provider)
    many(3, start=2)
    Path("in/copy.png").write_bytes(Path("in/00004.png").read_bytes())
    before = Path("out/state.db").read_bytes()
    summary = describe(provider, dry_run=True, price_in=1, price_out=1)
    assert (summary.images, summary.duplicates, summary.reused, summary.calls) == (6, 1, 2, 3)
    assert summary.cost_usd > 0
    assert (len(provider.seen), Path("out/state.db").read_bytes()) == (2, before)


def test_a_dry_run_needs_no_key(provider):
    many(2)
    assert describe(provider, dry_run=True, api_key_env="UNSET_KEY").calls == 2


def test_a_deadline_stops_stalled_calls_and_exports(provider):
    provider.in_turn(Say(), STALL)
    summary = describe(provider, many(20), deadline=3)
    assert (summary.exit_code, summary.stopped, summary.ok, len(table())) == (3, "deadline", 1, 20)


def test_a_key_goes_only_to_its_own_vendor(provider, other_provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-vendor")
    monkeypatch.setenv("TEAM_KEY", "team")
    describe(provider, many(1))
    named = {"team": BackendEntry(base_url=other_provider.url, model="a", api_key_env="TEAM_KEY")}
    describe(provider, backend="team", backends=named)
    assert ["authorization" in seen.headers for seen in provider.seen] == [False, False]
    run(mode="describe", backend="team", backends=named)
    assert other_provider.seen[0].headers["authorization"] == "Bearer team"


def test_azure_uses_its_own_header_and_keeps_the_query(provider, monkeypatch):
    monkeypatch.setenv("KEY", "azure-key")
    address = f"{provider.url}/openai/deployments/eyes?api-version=2024-10-21"
    describe(provider, many(1), "azure", base_url=address, api_key_env="KEY")
    assert (
        provider.seen[0].path == "/openai/deployments/eyes/chat/completions?api-version=2024-10-21"
    )
    assert provider.seen[0].headers["api-key"] == "azure-key"


def test_no_upload_allows_only_this_machine(provider):
    assert describe(provider, many(1), no_upload=True).ok == 1
    with pytest.raises(SetupError, match="--no-upload"):
        describe(provider, no_upload=True, base_url="https://vision.invalid/v1")


def test_vision_variables_are_used_only_when_named(provider, monkeypatch):
    monkeypatch.setenv("VISION_BASE_URL", provider.url)
    monkeypatch.setenv("VISION_MODEL_ID", "seer")
    assert (cli(many(1)).returncode, provider.seen) == (0, [])
    assert (cli("in", "--backend", "vision").returncode, len(provider.seen)) == (0, 1)
