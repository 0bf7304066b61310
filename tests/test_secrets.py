"""Secrets: what counts as one, and that a masked one reaches nothing."""

import json
from pathlib import Path

import pytest

import describe_batch
from describe_batch.privacy.masking import SECRETS
from helpers import chunks_by_id, describe, everything_stored, followed, only_row, run, save, table
from provider import Say

# Put together here, so that no scanner takes this file for a leak.
BODY = "7Kq2Zt9Xw4Rb8Nc3Vh6Md5Pf2Gs7Ty4Ue8Ja"
TOKEN, PASSWORD = "ghp" + "_" + BODY, "Tr7ub4dor9x"
LINES = (
    "The push was refused.",
    f"remote: bad key {TOKEN}",
    f"Password: {PASSWORD}",
    "ERR_AUTH_4012",
)


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("key {} in use", "AKlA" + "Z7Q2K5R4T6W3X2Y7"),
        ("got {} here", f"ghp {BODY}"),
        ("got {} here", f"ghp_{BODY[:20]}\n{BODY[20:]}"),
        ("got {}\nNext line", f"sk-proj-{BODY}\n{BODY}\nx9Q"),
        ("Authorization: Bearer {}", BODY),
        ("postgres://admin:{}@db.example.com/app", "p@ssw0rd"),
        ("Password: {}\nUser: ann", "sunshine"),
        ('"db_password": "{}", "port": 5', "correct horse"),
        ("Server=db;Pwd={};Port=5", PASSWORD),
        ("**Password:** `{}` here", PASSWORD),
        ("| User | Password |\n|---|---|\n| ann | {} |", PASSWORD),
        ("<password>{}</password>", "MyPassword123"),
        ("Password for admin: {}\nv2.3.1", PASSWORD),
        ("mysql -u root -p{} shop", PASSWORD),
        ("API key\n{}", BODY),
        ("Passphrase  {}\nSave", "orbit lantern maple tiger"),
        ("Network security key: {}", PASSWORD),
        ("sshpass -p {} ssh ann@host", PASSWORD),
        ("my password for the VPN is {}", PASSWORD),
        ("the password is {} today", PASSWORD),
        (
            "{}\ndone",
            f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\nab==\n-----END RSA PRIVATE KEY-----",
        ),
    ],
)
def test_a_secret_goes_whole_and_what_is_around_it_stays(line, secret):
    before, after = line.split("{}")
    result = SECRETS.text(before + secret + after)
    kind = result.removeprefix(f"{before}[SECRET:").removesuffix(f"]{after}")
    assert kind.isidentifier() and SECRETS.text(result) == result


@pytest.mark.parametrize(
    "line",
    [
        "ConnectionError: ERR_TOKEN_8843 at 10.2.3.4:5432",
        "Invalid token: ERR_4012",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "request 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
        "Your password must have 12 characters, and expires on 2027-01-31.",
        "Password: required",
        "Passphrase: leave empty for none",
        "The password for this account is expired.",
        "Invalid password: ERR-4012",
        "PWD=/home/alice/project docker run --user 1000:1000",
        "Secret my-app-tls-cert-2 not found",
        "Password: ••••••••",
        "Forgot your password? Ask the task-force-for-accounts-and-access team.",
        'password = os.environ["DB_PASSWORD"]',
        "sftp://%USERNAME%:%PASSWORD%@%HOSTNAME%:22",
        "Open https://example.com:8443/a and write to ann@example.com",
        "The bearer of this letter may enter.",
    ],
)
def test_codes_hashes_and_sentences_stay(line):
    assert SECRETS.text(line) == line


def test_by_default_a_secret_is_counted_and_left():
    save("in/a.png", *LINES, size=(900, 220))
    assert run().secrets_found == 1
    assert "secret_found: github_token, password" in only_row()["warnings"]
    assert PASSWORD in only_row()["ocr_text"]
    assert run(secrets="ignore").secrets_found == 0 and "secret_found" not in str(table("chunks"))


@pytest.mark.parametrize("mode", ["both", "describe"])
def test_a_masked_secret_reaches_no_output_prompt_or_pixel(provider, mode):
    save("in/a.png", *LINES, size=(900, 220))
    provider.script = lambda seen: Say(f"A terminal shows the key {TOKEN} and an error.")
    describe(provider, mode=mode, secrets="mask", context=f"password={PASSWORD}")
    describe_batch.report("out")
    assert "[SECRET:github_token] and an error" in only_row()["description"]
    Path("sent.png").write_bytes(provider.seen[0].image_bytes)
    pictures = ["sent.png", *Path("out/report").glob("pages/*.jpg")]
    seen = [describe_batch.extract_text(path)["result"]["text"] for path in pictures]
    assert len(seen) == 2 and all("ERR_AUTH_4012" in text for text in seen)
    said = everything_stored().lower() + f"{seen} {provider.seen[0].prompt}".lower().encode()
    assert not any(part.lower().encode() in said for part in (BODY[:8], BODY[-8:], PASSWORD))
    assert b"in/a.png" not in Path("out/report/index.html").read_bytes().partition(b'"original"')[2]


def test_turning_it_on_scrubs_the_folder_and_the_feed_at_no_cost(provider):
    save("in/a.png", *LINES, size=(900, 220))
    save("in/b.png", "Nothing to hide here.")
    provider.in_turn(Say(f"A form in which {PASSWORD} has been typed."))
    Path("list.csv").write_text(f"path,context,note\nin/a.png,key {TOKEN},key {TOKEN}\n")
    describe(provider, "list.csv", mode="both")
    describe_batch.report("out")
    at = followed(index := {}, 0)
    assert describe(provider, "list.csv", mode="both", secrets="mask").calls == 0
    followed(index, at)
    assert index == chunks_by_id() and "[SECRET:password]" in json.dumps(index)
    stored = everything_stored().lower()
    assert BODY[4:14].lower().encode() not in stored and PASSWORD.lower().encode() not in stored
    assert not describe_batch.search(PASSWORD, "out", ranked=True)
    assert PASSWORD not in str(describe_batch.reading("in/a.png", "out"))


def test_a_run_that_stops_masking_a_folder_says_so():
    save("in/a.png", "Nothing to hide.")
    assert run(secrets="mask").notes == []
    assert "was masked" in " ".join(run().notes)
