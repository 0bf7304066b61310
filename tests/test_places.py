"""A picture is read once, and each place where it is used is found by its own words."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import describe_batch
from describe_batch.sources.manifests import Manifest
from helpers import chunks_by_id, describe, everything_stored, followed, run, save, table
from test_documents import packed, png, write

SAYS = "Sync stopped with code E_SYNC_4410", "Ask the owner to renew the token today"


def page(title, image="shot.png"):
    return f"# {title}\n\nIntro\n\n## Errors\n\nSee below.\n\n![The dialog]({image})\n"


def manifest(*rows, name="m.jsonl"):
    write(name, "".join(json.dumps(row) + "\n" for row in rows))
    return f"in/{name}"


def test_each_page_has_chunks_that_name_it_and_the_file_itself_has_none():
    save("in/a-shot.png", *SAYS)
    write("billing.md", page("Billing", "a-shot.png"))
    write("sync.md", page("Syncing", "a-shot.png"))
    run(documents=True)
    chunks = table("chunks")
    assert [c["text"].split("\n")[0] for c in chunks] == ["Billing > Errors", "Syncing > Errors"]
    assert [c["metadata"]["document_title"] for c in chunks] == ["Billing", "Syncing"]
    assert all("E_SYNC_4410" in chunk["text"] for chunk in chunks)
    hits = describe_batch.search("E_SYNC_4410", "out")
    assert {hit.document for hit in hits} == {"in/billing.md", "in/sync.md"}


def test_a_place_keeps_its_ids_while_others_come_and_go():
    save("in/shot.png", *SAYS)
    write("m.md", page("Middle"))
    run(documents=True)
    (own,), index = chunks_by_id(), {}
    since = followed(index, 0)
    write("a.md", page("First"))
    run(documents=True)
    assert own in chunks_by_id() and len(chunks_by_id()) == 2
    for name in "am":
        Path(f"in/{name}.md").unlink()
        run(documents=True)
        since = followed(index, since)
        assert index == chunks_by_id() and (own in index) == (name == "a")
    assert [chunk["metadata"]["source"] for chunk in index.values()] == ["in/shot.png"]


def test_a_use_keeps_its_ids_when_an_earlier_one_on_its_page_goes():
    save("in/shot.png", *SAYS)
    later = "## Later\n\n![](shot.png)\n"
    write("m.md", f"# Title\n\n## Earlier\n\n![](shot.png)\n\n{later}")
    run(documents=True)
    (own,) = (id for id, chunk in chunks_by_id().items() if "Title > Later" in chunk["text"])
    write("m.md", f"# Title\n\n{later}")
    run(documents=True)
    assert list(chunks_by_id()) == [own]


def test_a_screenshot_in_two_customers_tickets_is_found_for_both_and_paid_for_once(provider):
    save("in/shot.png", *SAYS)
    rows = [{"file": "shot.png", "customer": name} for name in ("acme", "globex")]
    assert describe(provider, manifest(*rows)).calls == 1
    before = {chunk["metadata"]["customer"]: chunk["id"] for chunk in table("chunks")}
    describe(provider, manifest(rows[1]))
    assert before.keys() == {"acme", "globex"} and [*chunks_by_id()] == [before["globex"]]


def test_a_short_error_in_many_tickets_is_no_logo():
    save("in/shot.png", "Sync failed with error 4410")
    run(manifest(*({"id": n, "file": "shot.png", "customer": f"c{n}"} for n in range(25))))
    assert len({chunk["metadata"]["customer"] for chunk in table("chunks")}) == 25


def test_two_exports_may_number_their_tickets_alike():
    names = "acme", "globex"
    for name in names:
        save(f"in/{name}.png", *SAYS)
    run([manifest({"id": 1, "files": [f"{n}.png"], "of": n}, name=f"{n}.jsonl") for n in names])
    assert tuple(chunk["metadata"]["of"] for chunk in table("chunks")) == names


def test_a_tickets_words_reach_the_model_without_their_secrets(provider):
    save("in/a.png", *SAYS)
    comment = {"body": "Since Monday, see ![](a.png) password: Xk29fjq7Lp0z"}
    fields = {"status": {"name": "Open"}, "labels": ["vpn"], "comments": [comment]}
    describe(provider, manifest({"id": 1, "subject": "VPN is down", "fields": fields}))
    (seen,) = provider.seen
    assert "VPN is down" in seen.prompt and "Since Monday" in seen.prompt
    assert "Xk29" not in seen.prompt
    assert table("chunks")[0]["metadata"]["status"] == "Open"


def test_a_copy_under_another_context_is_not_counted_as_saved(provider):
    save("in/a.png", *SAYS)
    rows = {"file": "a.png"}, {"file": "a.png", "context": "Billing"}
    summary = describe(provider, manifest(*rows))
    assert (summary.calls, summary.calls_saved) == (2, 0)


def test_every_sheet_of_a_workbook_is_read():
    book = openpyxl.Workbook()
    for sheet, name in (book.active, "a"), (book.create_sheet(), "b"):
        save(f"in/{name}.png", f"Sheet {name}")
        sheet.append(["image"])
        sheet.append([f"{name}.png"])
    book.save("in/m.xlsx")
    assert run("in/m.xlsx").ok == 2


def test_bare_copies_and_a_logo_have_one_set_of_chunks():
    save("in/logo.png", "Northwind")
    shutil.copy(save("in/one.png", *SAYS), "in/two.png")
    for number in range(30):
        write(f"{number}.md", page(f"Page {number}", "logo.png"))
    run(documents=True)
    assert len(table("chunks")) == 2


@pytest.mark.parametrize("in_an_archive", [False, True])
def test_a_pages_words_reach_the_model_though_the_bare_file_sorts_first(provider, in_an_archive):
    files = {"a.png": png(*SAYS), "z.md": page("Quarterly closing", "a.png")}
    for name, data in {"all.zip": packed(files)}.items() if in_an_archive else files.items():
        write(name, data)
    describe(provider, documents=True)
    (seen,) = provider.seen
    assert "Quarterly closing" in seen.prompt and "The dialog" in seen.prompt
    assert [c["metadata"]["document_title"] for c in table("chunks")] == ["Quarterly closing"]


def test_a_long_first_line_leaves_every_chunk_within_its_size():
    save("in/shot.png", *SAYS)
    run(manifest({"file": "shot.png", "context": "A long story " * 40}), chunk_size=100)
    chunks = [chunk["text"] for chunk in table("chunks")]
    assert all(len(text) <= 100 and len(text.split("\n")[0]) <= 25 for text in chunks)
    assert all(text.startswith("A long story") for text in chunks)


def test_a_secret_in_a_title_is_masked_and_a_hidden_picture_leaves_every_place():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    save("in/shot.png", *SAYS)
    write("a.md", page(f"Use {token}"))
    write("b.md", page("Other"))
    run(documents=True)
    assert token.encode() not in everything_stored()
    Path("fixes.jsonl").write_text('{"source": "in/shot.png", "hide": true}')
    run(documents=True, corrections="fixes.jsonl")
    assert not table("chunks")


NESTED = {
    "id": 1042,
    "url": "https://help.example/api/tickets/1042.json",
    "subject": "Sync fails",
    "requester": {"photo": {"content_url": "face.png"}},
    "comments": [
        {
            "body": "see attached",
            "attachments": [
                {"file_name": "a.png", "content_url": "a.png", "thumbnails": [{"url": "t.png"}]},
                {"file_name": "trace.log", "content_url": "trace.log"},
                {"file_name": "b.png", "content_url": "b.png"},
            ],
        }
    ],
}
TICKETS = {
    "nested.jsonl": json.dumps({"id": 7, "url": "t/7.json", "comments": []})
    + f"\n{json.dumps(NESTED)}\n",
    "wrapped.json": json.dumps({"tickets": [NESTED], "count": 1}, indent=1),
    "list.jsonl": json.dumps({"id": 1042, "subject": "Sync fails", "images": ["a.png", "b.png"]}),
    "rows.csv": "id,file,subject\n1042,a.png,Sync fails\n1042,b.png,Sync fails\n",
    "cell.csv": "id,attachments,subject\n1042,a.png; notes.txt; b.png,Sync fails\n",
    "frame.csv": "id,images,subject\n1042,\"['a.png', 'b.png']\",Sync fails\n",
}


@pytest.mark.parametrize("name", TICKETS)
def test_each_image_of_a_ticket_gets_an_id_and_the_tickets_values(name):
    save("in/a.png", "First")
    save("in/b.png", "Second")
    write(name, TICKETS[name])
    run(f"in/{name}")
    assert [(row["id"], row["ocr_text"]) for row in table()] == [
        ("1042#a.png", "First"),
        ("1042#b.png", "Second"),
    ]
    for chunk in table("chunks"):
        assert chunk["text"].startswith("Sync fails\n") and chunk["metadata"]["row_id"] == "1042"


def addresses_in(name, text):
    write(name, text)
    with open(f"in/{name}", "rb") as file:
        paths = [row["path"] for row in Manifest(file, name).rows()]
    return [[a.address for a in path] if isinstance(path, list) else path for path in paths]


A, B = "https://x.example/1", "https://x.example/2.png?fit=crop;src=b.png"


@pytest.mark.parametrize(
    ("name", "text", "addresses"),
    [
        ("plain.csv", f"url,media_type,uploaded_at,image_name\n{A},image/png,3/4/24,a.png\n", [A]),
        ("query.csv", f"path,id\n{B},1\n", [B]),
        (
            "jira.csv",
            f"Key,Attachment,Attachment\nS-1,1/Jan/24;ann;a;{A},2/Jan/24;bo;b;{B}\n",
            [[A, B]],
        ),
        (
            "fresh.jsonl",
            json.dumps({"id": 1, "attachments": [{"name": "a.png", "attachment_url": A}]}),
            [[A]],
        ),
        ("inline.jsonl", json.dumps({"id": 1, "url": f"{A}0", "body": f"See ![a]({A})"}), [[A]]),
        ("now.jsonl", json.dumps({"file_name": "a.png", "download_link": A}), [A]),
        ("none.jsonl", json.dumps({"id": 1, "url": f"{A}.json"}), [[]]),
    ],
)
def test_exports_are_told_from_plain_manifests(name, text, addresses):
    assert addresses_in(name, text) == addresses


@pytest.mark.parametrize(
    "rows",
    [
        [{"key": "first", "images": ["a.png"]}, {"key": "second", "images": ["a.png"]}],
        [{"id": 1, "file": "a.png", "note": note} for note in ("first", "second")],
    ],
)
def test_rows_that_share_an_image_each_keep_their_words(rows):
    save("in/a.png", *SAYS)
    run(manifest(*rows))
    assert [c["text"].split()[1] for c in table("chunks")] == ["first", "second"]


def test_a_tickets_chunks_stay_when_it_gets_another_image():
    save("in/a.png", "First")
    save("in/b.png", "Second")
    run(manifest({"id": "T-1", "file": "a.png", "team": "x"}))
    (own,) = chunks_by_id()
    run(manifest(*({"id": "T-1", "file": name, "team": "x"} for name in ("b.png", "a.png"))))
    assert own in chunks_by_id() and len(chunks_by_id()) == 2


def test_a_file_with_no_suffix_is_told_by_its_bytes():
    write("10231", png("Loose"))
    write("10232", "a note")
    write("10233", packed({"attachments/77": png("Packed"), "attachments/78": "a note"}))
    summary = run(documents=True)
    assert [row["ocr_text"] for row in table()] == ["Loose", "Packed"]
    assert summary.skipped["no extension"] == 1
    assert run().removed == 0
