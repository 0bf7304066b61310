"""Fetching images. The address guard is tested through an injected resolver and transport."""

from pathlib import Path

import anyio
import httpx
import pytest

from describe_batch import ImageError
from describe_batch.sources.fetch import Fetcher
from describe_batch.urls import url_id, url_source, without_signatures
from helpers import describe, everything_stored, only_row, save, table
from provider import DRIP, Raw

PUBLIC = "93.184.216.34"


def fetch(url, addresses, respond):
    requests = []

    async def resolve(host, port):
        return addresses[host]

    transport = httpx.MockTransport(lambda request: requests.append(request) or respond(request))
    try:
        return anyio.run(Fetcher(1000, 5, False, resolve, transport).fetch, url, None)[0], requests
    except ImageError as error:
        return error.code, requests


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.8",
        "100.64.0.1",
        "169.254.1.1",
        "::1",
        "fd12::1",
        "::ffff:10.0.0.8",
        "64:ff9b::a00:8",
        "224.0.0.1",
    ],
)
def test_a_private_address_is_refused_on_any_hop(address):
    def redirect(request):
        return httpx.Response(302, headers={"Location": "http://inside.test/a.png"})

    hosts = {"cdn.test": [PUBLIC], "inside.test": [PUBLIC, address]}
    outcome, requests = fetch("https://cdn.test/a.png", hosts, redirect)
    assert (outcome, len(requests)) == ("url_refused", 1)


def test_the_checked_address_is_the_one_connected_to():
    body, (request,) = fetch(
        "https://cdn.test/a.png",
        {"cdn.test": [PUBLIC]},
        lambda _: httpx.Response(200, content=b"png"),
    )
    assert (body, request.url.host) == (b"png", PUBLIC)
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "cdn.test"


@pytest.mark.parametrize(
    ("response", "code"),
    [
        ({"status_code": 200, "content": b"x" * 1001}, "too_large"),
        ({"status_code": 302, "headers": {"Location": "/again"}}, "fetch_failed"),
        ({"status_code": 302, "headers": {"Location": "ftp://cdn.test/a"}}, "url_refused"),
    ],
)
def test_size_redirects_and_schemes_are_limited(response, code):
    assert (
        fetch("http://cdn.test/a", {"cdn.test": [PUBLIC]}, lambda _: httpx.Response(**response))[0]
        == code
    )


def test_loopback_needs_the_flag(provider, other_provider):
    describe(provider, f"{other_provider.url}/a.png")
    assert (only_row()["error_code"], other_provider.seen) == ("url_refused", [])


def test_an_unchanged_url_is_revalidated_and_its_signature_never_stored(provider, other_provider):
    image = save("a.png", "One").read_bytes()
    other_provider.script = lambda seen: (
        Raw(304, b"")
        if seen.headers.get("if-none-match") == '"v1"'
        else Raw(200, image, {"ETag": '"v1"'})
    )
    host = other_provider.url.replace("//", "//ada:hunter2@")
    for signature in "SECRET1", "SECRET2":
        Path("m.txt").write_text(
            "".join(f"{host}/i?page={n}&X-Amz-Signature={signature}\n" for n in (1, 2))
        )
        assert describe(provider, "m.txt", allow_private_urls=True).ok == 2
    assert ["if-none-match" in seen.headers for seen in other_provider.seen] == [
        False,
        False,
        True,
        True,
    ]
    assert {row["source"] for row in table()} == {f"{other_provider.url}/i"}
    assert len(provider.seen) == 1
    assert b"SECRET" not in everything_stored() and b"hunter2" not in everything_stored()


@pytest.mark.parametrize("fault", [Raw(503), DRIP])
def test_a_passing_fetch_failure_keeps_the_text_and_chunks(provider, other_provider, fault):
    other_provider.in_turn(Raw(200, save("a.png", "One").read_bytes()), fault)
    url = f"{other_provider.url}/a.png"
    describe(provider, url, allow_private_urls=True)
    before = only_row()["text"], table("chunks")
    describe(provider, url, allow_private_urls=True, timeout=0.5)
    assert (only_row()["text"], table("chunks")) == before
    assert (only_row()["stale"], table("failures")[0]["stage"]) == (True, "fetch")


def test_a_token_in_a_path_is_not_stored():
    urls = [f"https://help.example/attachments/token/{c * 25}/?name=a.png" for c in "AB"]
    names = {name(url) for url in urls for name in (url_source, url_id, without_signatures)}
    assert len(names) == 6 and not any("AAAA" in name for name in names)
