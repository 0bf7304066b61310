"""Secrets: what counts as one, and that a masked one reaches nothing."""

import base64
import json
from pathlib import Path

import pytest

import describe_batch
from describe_batch.privacy.masking import SECRETS
from helpers import (
    chunks_by_id,
    cli,
    describe,
    everything_stored,
    followed,
    only_row,
    run,
    save,
    table,
)
from provider import Say, error

# Put together here, so that no scanner takes this file for a leak.
BODY = "7Kq2Zt9Xw4Rb8Nc3Vh6Md5Pf2Gs7Ty4Ue8Ja"
TOKEN, PASSWORD = "ghp" + "_" + BODY, "Tr7ub4dor9x"
LINES = (
    "The push was refused.",
    f"remote: bad key {TOKEN}",
    f"Password: {PASSWORD}",
    "ERR_AUTH_4012",
)


def leaks(output="out"):
    stored = everything_stored(output).lower()
    return [part for part in (BODY[4:14], PASSWORD) if part.lower().encode() in stored]


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("key {} in use", "AKlA" + "Z7Q2K5R4T6W3X2Y7"),
        ("got {} here", f"ghp {BODY}"),
        ("got {} here", "xoxb-" + "792064553812-820835574482-RggagjnZHmCRnoHZNriFtic4"),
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
        ("DB_PASSWORD_PROD={}", PASSWORD),
        ("Password (admin): {}", PASSWORD),
        ("Temporary password - {}", PASSWORD),
        ("New password: {}", "correct horse9 Battery"),
        ("SMTP_PW={}", PASSWORD),
        ("user: ann pass: {}", PASSWORD),
        ("Your PIN: {}", "482913"),
        ("docker login -u ann -p {} hub", PASSWORD),
        ("Cookie: sessionid={}", BODY),
        ("+--+--+\n| A | Password |\n+==+==+\n| b | c |\n+--+--+\n| d | {} |", PASSWORD),
        ("==== ========\nUser  Password\n==== ========\nann   {}\n==== ========", PASSWORD),
        ("Network security key: {}", PASSWORD),
        ("sshpass -p {} ssh ann@host", PASSWORD),
        ("my password for the VPN is {}", PASSWORD),
        ("the password is {} today", PASSWORD),
        ("the password is {} today", "Xk87fq2Zed"),
        ('"client_scret": "{}",', BODY),
        ("Copy it now: gpat-{}", BODY[:20]),
        ("aws_secret_access _hey = {}", BODY),
        ("Can't scan it? Enter this code in your app:\n{}\nNext", "KRSX G5CT MVRX EZLU GE3T MNZS"),
        ("Open your authenticator and type {} there.", "JBSWY3DPEHPK3PXP"),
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
        "Pass: 1200\nFirst pass: compile",
        "PASSWORD_POLICY=strict TOKEN_TTL=3600 PASSWORD_FILE=/run/secrets/db",
        "Password: at least 8 characters",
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
        "To change password for MySQL root user, run it.",
        "Update your password: passwd",
        "Charge ch_3Nq7Kq2Zt9Xw4Rb8Nc3Vh6Md was refunded",
        "The bearer of this letter may enter.",
        "Two-factor sign-in will take some time from 2027 on. See INVALIDCREDENTIALS.",
        "Recovery codes were made on 2027-01-31, and request 88410293 used one.",
    ],
)
def test_codes_hashes_and_sentences_stay(line):
    assert SECRETS.text(line) == line


@pytest.mark.parametrize(
    ("line", "number", "kind"),
    [
        ("Paid with {} today", "4111 1111 1111 1111", "card"),
        ("Paid with {}", "3782-822463-10005", "card"),
        ("Card number: {}", "4111 1111 1111 1171", "card"),
        ("CVC {} on the back", "737", "card_code"),
        ("Send it to {} by Friday", "DE89 3704 0044 0532 0130 00", "iban"),
        ("GB: {}", "GB82WEST12345698765432", "iban"),
        ("SSN: {}", "536-90-4399", "national_id"),
        ("National Insurance number  {}", "QQ 12 34 56 C", "national_id"),
        ("| Name | Passport |\n|---|---|\n| Ann | {} |", "C01X00T47", "national_id"),
    ],
)
def test_a_card_account_or_labelled_national_number_is_a_secret(line, number, kind):
    assert SECRETS.text(line.format(number)) == line.format(f"[SECRET:{kind}]")


@pytest.mark.parametrize(
    "line",
    [
        "Order 4111 1111 1111 1112 has shipped",
        "Tracking number: 4111111111111111",
        "at 1700000000000000 microseconds",
        "Ticket 536-90-4399, error 737",
        "DE89 3704 0044 0532 0130 01 is no account",
        "Passport: 2027-01-31",
        "Write to ann@example.org or call +44 20 7946 0958 from 10.2.3.4",
    ],
)
def test_other_numbers_stay(line):
    assert SECRETS.text(line) == line


@pytest.mark.parametrize("shape", ["8f3a{}-c77d0", "982{} 0937", "k{}x9p2mq7w"])
def test_recovery_codes_are_masked(shape):
    codes = "\n".join(f"{shape.format(n)}  {shape.format(n + 4)}" for n in range(2))
    masked = SECRETS.text(f"Save your backup codes\n{codes}\nDownload")
    assert masked.split()[4:] == [*["[SECRET:recovery_code]"] * 4, "Download"]


def test_a_key_that_is_cut_short_takes_no_words_with_it():
    masked = SECRETS.text(f"?key=AIza{BODY[:20]}\nCopy link\nEdit")
    assert masked == "?key=[SECRET:google_key]\nCopy link\nEdit"


def test_a_colon_that_is_read_as_a_semicolon_still_gives_a_password_away():
    assert "Xk87" not in SECRETS.text("user130 password; Xk8756fjqLm130")


def test_with_no_flags_a_secret_is_masked_and_the_summary_names_its_kind():
    save("in/a.png", *LINES, "Card 4111 1111 1111 1111, CVV 737", size=(900, 260))
    done = cli("in", "-o", "out")
    assert "Masked, in rows: 1 card, 1 card_code, 1 github_token, 1 password" in done.stdout
    assert not leaks() and b"4111" not in Path("out/results.jsonl").read_bytes()


def test_warn_leaves_a_secret_and_ignore_does_not_count_it():
    save("in/a.png", *LINES, size=(900, 220))
    assert run(secrets="warn").secrets_found == 1
    assert "secret_found: github_token, password" in only_row()["warnings"]
    assert PASSWORD in only_row()["ocr_text"]
    assert run(secrets="ignore").secrets_found == 0 and "secret_found" not in str(table("chunks"))


def test_addresses_phones_and_own_shapes_are_masked_when_asked_and_remembered(provider):
    lines = "Mail ann@example.org", "Phone: +44 20 7946 0958", "From 10.2.3.4 as CU-204518"
    save("in/a.png", *lines, size=(700, 170))
    first = run(mask=("email", "phone", "ip"), mask_pattern=(r"customer=CU-\d{6}",))
    assert first.masked == {"customer": 1, "email": 1, "ip": 1, "phone": 1}
    save("in/b.png", "Again", *lines, size=(700, 210))
    describe(provider, mode="both")
    Path("sent.png").write_bytes(provider.seen[-1].image_bytes)
    said = (
        everything_stored().decode("latin-1")
        + describe_batch.extract_text("sent.png")["result"]["text"]
    )
    assert not any(part in said for part in ("ann@", "7946", "10.2.3.4", "204518"))
    run(mask=("none",))
    assert (
        "ann@example.org" in table()[0]["ocr_text"]
        and "[SECRET:customer]" in table()[0]["ocr_text"]
    )


@pytest.mark.parametrize(
    "given", [{"mask": ("names",)}, {"mask_pattern": ("CU-1",)}, {"mask_pattern": ("a=(",)}]
)
def test_a_mask_that_is_not_understood_is_refused(given):
    with pytest.raises(describe_batch.SetupError, match="--mask"):
        run(**given)


@pytest.mark.parametrize("mode", ["both", "describe"])
def test_a_masked_secret_reaches_no_output_prompt_or_pixel(provider, mode):
    save("in/a.png", *LINES, size=(900, 220))
    provider.script = lambda seen: Say(f"A terminal shows the key {TOKEN} and an error.")
    describe(provider, mode=mode, context=f"password={PASSWORD}")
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
    describe(provider, "list.csv", mode="both", secrets="warn")
    describe_batch.report("out")
    at = followed(index := {}, 0)
    assert describe(provider, "list.csv", mode="both", secrets="mask").calls == 0
    followed(index, at)
    assert index == chunks_by_id() and "[SECRET:password]" in json.dumps(index)
    assert not leaks()
    assert not describe_batch.search(PASSWORD, "out", ranked=True)
    assert PASSWORD not in str(describe_batch.reading("in/a.png", "out"))


def test_leaving_the_flag_out_changes_nothing(provider):
    save("in/a.png", *LINES, size=(900, 220))
    run(secrets="warn")
    save("in/b.png", *LINES, size=(900, 230))
    run()
    assert all(PASSWORD in row["ocr_text"] for row in table())
    run(secrets="mask")
    save("in/c.png", *LINES, size=(900, 240))
    describe(provider, mode="both")
    assert not leaks() and PASSWORD not in "".join(seen.prompt for seen in provider.seen)
    assert all(
        seen.image_bytes != path.read_bytes()
        for seen in provider.seen
        for path in Path("in").iterdir()
    )


def test_warn_brings_back_what_the_local_reader_masked_at_no_cost(provider):
    save("in/a.png", *LINES, size=(900, 220))
    describe(provider, mode="both")
    assert describe(provider, mode="both", secrets="warn").calls == 0
    assert PASSWORD in only_row()["ocr_text"]


def test_verbose_logs_no_secret(provider):
    save("in/a.png", *LINES, size=(900, 220))
    provider.script = lambda seen: error(400, f"Cannot use {TOKEN} here")
    done = cli("in", "-o", "out", "--verbose", *provider.flags())
    assert "in/a.png: describe failed: request_rejected" in done.stderr
    assert BODY[4:14] not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<table><tr><td>API key</td><td>{0}</td></tr></table><img src=a.png>"),
        ("a.html", "<table><tr>\n<th>A<th>Password</tr><tr>\n<td><img src=a.png><td>{0}</table>"),
        ("a.html", "<p>Password:</p><img src=a.png><p>{0}</p>"),
        ("a.html", '<input type=password value="{0}"><img src=a.png>'),
        ("a.rst", "Text\n\n:password: {0}\n\n.. image:: a.png\n"),
        ("a.adoc", "|===\n|User |Password\n\n|ann |{0}\n|===\n\nimage::a.png[]\n"),
    ],
)
def test_a_page_gives_away_no_secret_that_stands_apart_from_its_label(provider, name, text):
    save("in/a.png", "Saved")
    Path("in", name).write_text(text.format(BODY))
    describe(provider, documents=True, write_pages=True)
    assert not leaks() and BODY not in provider.seen[0].prompt


def test_a_copy_has_no_pixels_of_an_embedded_picture():
    data = base64.b64encode(Path(save("shot.png", *LINES)).read_bytes()).decode()
    Path("in").mkdir()
    Path("in/a.md").write_text(f"![a][1]\n\n[1]: data:image/png;base64,{data}\n")
    run(documents=True, write_pages=True)
    copy = Path("out/pages/in/a.md").read_text()
    assert "The push was refused" in copy and data[200:240] not in copy


def test_a_lost_state_takes_no_mask_with_it():
    save("in/a.png", "Write to ann@example.com")
    run(mask=("email",))
    Path("out/state.db").unlink()
    for _ in range(2):
        with pytest.raises(describe_batch.SetupError, match="remembered --mask"):
            run(accept_state=True)
    run(mask=("email",))
    assert only_row()["ocr_text"] == "Write to [SECRET:email]"


@pytest.mark.parametrize("source", ["a.png", "/home/ann/in/a.png"])
def test_a_hide_that_just_misses_its_image_stops_the_upload(provider, source):
    save("in/a.png", "Salaries")
    Path("c.jsonl").write_text(json.dumps({"source": source, "hide": True}))
    done = cli("in", "-o", "out", "--corrections", "c.jsonl", *provider.flags())
    assert (done.returncode, provider.seen) == (2, [])
