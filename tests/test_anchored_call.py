"""One call describes a picture, checks its local reading, and may transcribe it too."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import describe_batch
from batch_provider import Batches
from describe_batch.answering.quotes import near_misses
from describe_batch.document.anchoring import anchored, in_our_style
from describe_batch.document.fixing import with_fixes
from describe_batch.document.markdown import written
from describe_batch.document.model import Box, Fix, Line, Page, Word
from describe_batch.document.parse import blocks_of, words_of
from helpers import DATA, describe, drawn, everything_stored, only_row, run, save, table
from provider import FORMATS, GOOD, Say, error, says

LINES = "Upload failed with ERR_TOKEN_8843", "Please install spyder-kemels again"
TOKEN = "ghp_" + "Zx81LmQp4TtVw9Ab3CdE5fGh7JkN2oRs6UyX"


def fix(find, replace):
    return {"find": find, "replace": replace}


def both(provider, **options):
    return describe(provider, mode="both", **options)


def jointly(provider, **options):
    return both(provider, ocr_backend="openai", **options)


def words():
    pages = describe_batch.reading(only_row()["id"], "out")
    return [word for page in pages for block in page.blocks for word in block.words]


def test_a_fix_is_in_every_view_and_keeps_its_box(provider):
    save("in/a.png", *LINES)
    run()
    boxes = [word.box for word in words()]
    provider.in_turn(says(title="Upload error", fixes=[fix("spyder-kemels", "spyder-kernels")]))
    assert both(provider).calls == 1
    row = only_row()
    assert (row["title"], row["description"], row["warnings"]) == ("Upload error", GOOD, [])
    assert row["ocr_text"].endswith("install spyder-kernels again")
    assert [word.box for word in words()] == boxes
    assert [chunk["text"] for chunk in table("chunks")] == [
        f"Upload error\n{GOOD}",
        f"Upload error\n{row['ocr_text']}",
    ]
    assert "kernels" in table("blocks")[-1]["text"] and describe_batch.search("kernels", "out")
    run(backend="local")
    assert "kemels" in only_row()["ocr_text"]


def test_a_fix_of_a_sure_identifier_is_refused_until_the_user_settles_it(provider):
    save("in/a.png", *LINES)
    provider.in_turn(says(fixes=[fix("with ERR_TOKEN_8843", "with ERR_TOKEN_8848")]))
    both(provider)
    row = only_row()
    assert LINES[0] in row["ocr_text"] and row["doubtful_words"] == ["ERR_TOKEN_8843"]
    differ = "readers_differ: the local reader has ERR_TOKEN_8843, the model ERR_TOKEN_8848"
    assert differ in row["warnings"]
    correction = {"source": "in/a.png", **fix("ERR_TOKEN_8843", "ERR_TOKEN_8848")}
    Path("c.jsonl").write_text(json.dumps(correction))
    both(provider, corrections="c.jsonl")
    assert (only_row()["warnings"], only_row()["doubtful_words"]) == ([], [])


@pytest.mark.parametrize("is_masked_later", [False, True])
def test_fixes_titles_and_fields_are_masked(provider, is_masked_later):
    save("in/a.png", *LINES)
    Path("s.json").write_text('{"properties": {"key": {"type": "string"}}}')
    said = says(title=f"Key {TOKEN}", fixes=[fix("again", TOKEN)], fields={"key": TOKEN})
    provider.in_turn(said)
    if is_masked_later:
        both(provider, fields="s.json", secrets="warn")
        assert TOKEN in only_row()["ocr_text"]
    assert both(provider, fields="s.json", secrets="mask").calls == (0 if is_masked_later else 1)
    row = only_row()
    assert all("[SECRET:" in text for text in (row["title"], row["fields"]["key"], row["ocr_text"]))
    assert TOKEN.encode() not in everything_stored()


def page_of(kind, *rows, unsure=()):
    def word(row, place, own):
        box = Box(place / 20, row / 20, (place + 1) / 20, (row + 1) / 20)
        return Word(own.text, box, 0.3 if own.text in unsure else 0, 1, own.control)

    lines = []
    for number, row in enumerate(rows):
        line = Line(tuple(words_of(cell, kind) for cell in row.split("|")))
        lines.append(line.with_words(word(number, *pair) for pair in enumerate(line.words)))
    return Page(1, (written(kind, lines),))


@pytest.mark.parametrize(
    ("kind", "rows", "find", "replace", "text"),
    [
        ("text", ["[ ] Wi-Fi", "[ ] VPN"], "[ ] VPN", "[x] VPN", "[ ] Wi-Fi\n[x] VPN"),
        ("text", ["[ ] Wi-Fi", "[ ] VPN"], "[ ]", "[x]", None),
        ("text", ["Q Search the Queue"], "Q", "", "Search the Queue"),
        ("text", ["Port", "8080"], "Port\n8080", "Port: 8080", "Port: 8080"),
        ("text", ["took 10.3s"], "10.3s", "10.3 s", "took 10.3 s"),
        ("text", ["host db-0l"], "db-0l", "db-01", "host db-01"),
        ("text", ["VPN Enabled", "Log Enabled"], "Enabled", "Disabled", None),
        ("text", ["kemels", "more kemels"], "kemels", "kernels", "kernels\nmore kernels"),
        ("text", ["in kube-system"], "kube-system", "[illegible]", None),
        ("text", ["nothing here"], "absent", "present", None),
        ("fields", ["Narne|Ada"], "Narne: Ada", "Name: Ada", "Name: Ada"),
        ("table", ["a|b", "x|"], "| x |  |", "| x | y |", "| a | b |\n| --- | --- |\n| x | y |"),
    ],
)
def test_fixes(kind, rows, find, replace, text):
    page = page_of(kind, *rows, unsure=["db-0l"])
    (fixed,), disputes, _ = with_fixes([page], [Fix(find, replace)])
    assert (fixed.text, disputes) == (text or page.text, [])
    assert fixed.blocks[0].words[0].box


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("1,024", "1,042"),
        ("10", "100"),
        ("-5", "5"),
        ("7", ""),
        ("not", ""),
        ("db.example.com", "db.exarnple.com"),
        ("getUserId", "getUserld"),
        ("/etc/hosts", "/etc/host"),
    ],
)
def test_no_fix_changes_a_sure_number_or_name(ours, theirs):
    page = page_of("text", f"it is {ours} now")
    (fixed,), disputes, _ = with_fixes([page], [Fix(f"is {ours}", f"is {theirs}")])
    assert (fixed.text, disputes) == (page.text, [(ours, theirs)])
    assert fixed.blocks[0].doubtful_words == (ours,)


@pytest.mark.parametrize(("ours", "theirs"), [("80 443", "80443"), ("120", "1 20")])
def test_a_space_between_digits_is_part_of_the_number(ours, theirs):
    page = page_of("text", f"ports {ours} now")
    (fixed,), disputes, _ = with_fixes([page], [Fix(ours, theirs)])
    assert fixed.text == page.text and disputes


def test_a_code_that_only_one_reader_has_is_disputed():
    with_code, without = "the upload failed with E4012 today", "the upload failed with today"
    lost = anchored(list(blocks_of(without)), [page_of("text", with_code)], 1)
    invented = anchored(list(blocks_of(with_code)), [page_of("text", without)], 1)
    assert (lost.disputes, invented.disputes) == ([("E4012", "")], [("", "E4012")])


PIECES = st.lists(st.sampled_from(["a", "bb", "12", "|", "\n", "---", "[x]", ":", ""]), max_size=5)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["text", "table", "fields"]), st.lists(st.tuples(PIECES, PIECES), max_size=3)
)
def test_whatever_the_fixes_the_words_are_those_of_the_text(kind, fixes):
    page = page_of(kind, "a|bb", "bb|12", "[x] a|a", unsure=["a"])
    (fixed,), *_ = with_fixes([page], [Fix(" ".join(a), " ".join(b)) for a, b in fixes])
    for block in fixed.blocks:
        spelt = " ".join(word.text for word in block.words)
        assert re.findall(r"\w+", spelt) == re.findall(r"\w+", block.text)


def test_one_call_transcribes_too_and_our_reading_checks_it(provider):
    save("in/a.png", *LINES, "Keep me informed")
    said = "**Upload failed** with ERR_TOKEN_8848\n\nPlease install<br>spyder-kernels again"
    provider.in_turn(says(title="Upload error", transcription=f"{said}\n\n☑ Keep me informed"))
    assert (jointly(provider, dry_run=True).calls, jointly(provider).calls) == (1, 1)
    row = only_row()
    assert row["ocr_text"].split("\n\n") == [
        "Upload failed with ERR_TOKEN_8848",
        "Please install spyder-kernels again",
        "[x] Keep me informed",
    ]
    assert (row["ocr_backend"], row["attempts"], row["doubtful_words"], row["warnings"]) == (
        "openai",
        1,
        ["ERR_TOKEN_8848"],
        ["readers_differ: the local reader has ERR_TOKEN_8843, the model ERR_TOKEN_8848"],
    )
    assert [word.control for word in words() if not word.box] == ["on"]
    tops = [block["box"][1] for block in table("blocks")]
    assert tops == sorted(set(tops)) and len(tops) == 3
    assert "ERR_TOKEN" not in provider.seen[0].prompt and jointly(provider).calls == 0


def test_after_plain_prose_the_transcription_is_asked_for_alone(provider):
    save("in/a.png", *LINES)
    provider.in_turn(Say(), Say("\n".join(LINES)))
    assert jointly(provider).calls == 2
    assert (only_row()["title"], only_row()["text"]) == (None, "\n".join([GOOD, "", *LINES]))


def test_one_request_of_a_batch_gives_both_even_if_the_file_has_gone(provider):
    vendor = Batches(provider)
    vendor.answer = lambda seen: says(transcription="\n".join(LINES).replace("8843", "8848"))
    path = save("in/a.png", *LINES)
    assert jointly(provider, tier="batch").requests_out == 1
    assert jointly(provider, tier="batch").requests_out == 1
    vendor.end()
    path.rename("a.png")
    save("other/blank.png")
    jointly(provider, inputs="other", tier="batch")
    row = table()[0]
    assert (row["status"], row["doubtful_words"], len(vendor.billed)) == (
        "ok",
        ["ERR_TOKEN_8848"],
        1,
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Nodes healthy: 1 of 10", "Nodes healthy: 10 of 10"),
        ("Passed 0 Failed 12", "Passed 12 Failed 0"),
        ("Set MAX_SIZE in the file", "Set MAXSIZE in the file"),
    ],
)
def test_a_slip_is_caught_though_the_line_has_the_same_number_elsewhere(provider, ours, theirs):
    save("in/a.png", ours)
    provider.in_turn(says(fixes=[fix(ours, theirs)]), says(transcription=theirs))
    both(provider)
    assert only_row()["ocr_text"] == ours and only_row()["doubtful_words"]
    jointly(provider)
    assert only_row()["ocr_text"] == theirs and only_row()["doubtful_words"]


def test_a_fix_does_not_take_away_a_sure_sentence(provider):
    save("in/a.png", "Do not restart the server", "The disk is full")
    provider.in_turn(says(fixes=[fix("Do not restart the server", "")]))
    both(provider)
    assert only_row()["ocr_text"].startswith("Do not restart the server")


def test_a_transcription_that_lacks_most_words_is_asked_for_again(provider):
    save("in/a.png", *LINES)
    provider.in_turn(says(transcription="Upload failed"), Say("\n".join(LINES)))
    assert jointly(provider).calls == 2 and only_row()["ocr_text"].endswith("again")


PASSWORD = "Tr7ub4dor9x"


@pytest.mark.parametrize("tier", ["standard", "batch"])
@pytest.mark.parametrize(
    "keys",
    [
        {"fixes": [fix("Pcsswcrd:", "Password:")]},
        {"fixes": [fix(f"Pcsswcrd: {PASSWORD}", f"Password: {PASSWORD}")]},
        {"fixes": [fix("Port 5432\nPcsswcrd:", "Port 5433\nPassword:")]},
        {"transcription": f"Sign in to the portal\nPort 5432\nPassword: {PASSWORD}"},
    ],
)
def test_a_secret_that_the_model_gives_away_leaves_every_text(provider, keys, tier):
    save("in/a.png", "Sign in to the portal", "Port 5432", f"Pcsswcrd: {PASSWORD}")
    reply = says(description=f"A form in which {PASSWORD[:-1]}y has been typed.", **keys)
    vendor = Batches(provider)
    vendor.ends_at_once, vendor.answer = True, lambda seen: reply
    if tier == "standard":
        provider.in_turn(reply)
    options = {"tier": "batch", "wait": True} if tier == "batch" else {}
    (jointly if "transcription" in keys else both)(provider, **options)
    assert "[SECRET:password]" in only_row()["ocr_text"]
    assert PASSWORD[:-1] not in json.dumps([table(), table("chunks"), table("blocks")], default=str)


def test_a_model_that_cannot_write_the_object_is_asked_for_prose(provider):
    save("in/a.png", *LINES)
    provider.script = lambda seen: Say('{"title": ' if "response_format" in seen.body else GOOD)
    assert describe(provider).calls == 2 and only_row()["description"] == GOOD
    assert "JSON" in provider.seen[0].prompt and "JSON" not in provider.seen[1].prompt


def test_a_description_may_quote_json_from_the_picture(provider):
    save("in/a.png", *LINES)
    prose = 'An editor shows a file:\n```json\n{"port": 80,}\n```\nThe comma is underlined in red.'
    provider.in_turn(Say(prose))
    assert describe(provider).calls == 1 and only_row()["description"] == prose


def test_panels_in_another_order_raise_no_dispute():
    ours = page_of("text", *(f"node-{n} 10.0.0.{n} up 1{n} ms" for n in range(1, 7)))
    theirs = "\n".join(f"| node-{n} | 10.0.0.{n} | up | 1{n}ms |" for n in (4, 5, 6, 1, 2, 3))
    assert anchored(list(blocks_of(theirs)), [ours], 1).disputes == []
    slipped = theirs.replace("10.0.0.2", "10.0.0.5")
    assert anchored(list(blocks_of(slipped)), [ours], 1).disputes == [("10.0.0.2", "10.0.0.5")]


@pytest.mark.parametrize(
    ("said", "ours"),
    [
        ("- [X] Email\n○ Phone", "[x] Email\n[ ] Phone"),
        ("Email ☑ Phone ☐", "[x] Email [ ] Phone"),
        ("def f(*args, **kwargs): 2 * 3 * 4", "def f(*args, **kwargs): 2 * 3 * 4"),
        ("Type **bold** or <br>", "Type **bold** or <br>"),
    ],
)
def test_markup_goes_unless_the_picture_shows_it(said, ours):
    assert in_our_style(said, [page_of("text", "Type **bold** or <br>")]) == ours


def test_values_that_are_read_off_an_axis_raise_no_warning():
    read = "Load 1,000 2,000 1500 12:00 0.25 v2.14.1 ERR_8843"
    assert not near_misses("It peaks at 1,800, about 1570, at 12:05 and 0.28.", read, False)
    assert len(near_misses("It runs v2.14.7 and shows ERR_8848.", read, True)) == 2


@pytest.mark.parametrize(
    ("said", "code"),
    [
        (Say('{"title": "Upload", "description": "A dialog says'), "invalid_json"),
        (Say('Here it is:\n```json\n{"description": "A dialog says', "length"), "truncated"),
        (Say('{"errors": [{"code": "A dialog says'), "invalid_json"),
        (Say('Here is what you asked for: {"a": [{"code": "A dialog says'), "invalid_json"),
        (Say('{"code": "A dialog says"}\n{"code": 5'), "invalid_json"),
        (says(description='{"code": "A dialog says'), "invalid_json"),
    ],
)
def test_broken_json_is_asked_for_again_and_never_indexed(provider, said, code):
    save("in/a.png", *LINES)
    provider.in_turn(said)
    assert both(provider, prompt="List the errors as JSON.").calls == 2
    assert (only_row()["status"], only_row()["error_code"]) == ("partial", code)
    assert b"A dialog says" not in everything_stored()


@pytest.mark.parametrize(
    ("said", "prompt", "description"),
    [
        (f'Sure:\n```json\n{{"description": "{GOOD}"}}\n```', None, GOOD),
        (f'{{"response": {{"description": "{GOOD}"}}}}', None, GOOD),
        ('The file opens with {"title": "My app", and is cut off there.', None, None),
        ('The terminal prints: {"title": "draft"} twice.', None, None),
        ('{"code": 507, "description": "full"}', "Give JSON.", None),
        ('{"title": "Disk", "description": {"code": 507}}', "Give JSON.", '{"code": 507}'),
    ],
)
def test_what_is_taken_for_the_description(provider, said, prompt, description):
    save("in/a.png", *LINES)
    provider.in_turn(Say(said))
    describe(provider, prompt=prompt)
    assert only_row()["description"] == (description or said)


@pytest.mark.parametrize("format", FORMATS)
def test_structured_output_is_asked_for_until_the_server_rejects_it(provider, format):
    save("in/a.png", *LINES)
    both(provider, format=format)
    place = {
        "openai": ["response_format", "json_schema", "schema"],
        "anthropic": ["output_config", "format", "schema"],
        "gemini": ["generationConfig", "responseJsonSchema"],
        "ollama": ["format"],
    }[format]
    schema = provider.seen[0].body
    for name in place:
        schema = schema[name]
    assert schema["required"] == ["title", "description", "fixes"]
    provider.script = lambda seen: (
        error(400, "This model does not support structured outputs.")
        if b"additionalProperties" in seen.data
        else Say()
    )
    for text, calls in ("Second picture", 2), ("Third picture", 1):
        save(f"in/{text}.png", text)
        summary = both(provider, format=format)
        assert (summary.calls, summary.ok) == (calls, summary.images)


def screen(font_size, panels):
    image = Image.new("RGB", (3840, 2160), "whitesmoke")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(font_size)
    for left, right in panels:
        pen.rectangle((left, 40, right, 2120), "white", "grey")
        for y in range(60, 2080, 3 * font_size):
            pen.line((left, y, right, y), "silver")
            for x in range(left + 20, right - 300, 400):
                pen.text((x, y + font_size), "queue is running", "black", font)
    return image


def test_a_large_screen_is_cut_only_if_its_text_needs_it_and_only_between_panels(provider):
    Path("in").mkdir()
    panels = (30, 1500), (1540, 3810)
    for name, image in {"a": screen(26, panels), "b": screen(12, panels)}.items():
        image.save(f"in/{name}.png")
        assert describe(provider, secrets="warn").calls == 1
    screen(12, [(30, 3810)]).save("in/c.png")
    describe(provider, secrets="warn")
    whole, cut, one_panel = ([image.size for image in seen.images] for seen in provider.seen)
    assert whole == one_panel == [(2048, 1152)]
    assert len(cut) == 2 and 1500 < cut[0][0] / cut[0][1] * 2160 < 1540


def test_a_tall_page_and_an_animation_each_take_one_call(provider):
    save("in/tall.png", *[f"Entry {n} reached the depot" for n in range(204)], size=(1440, 9000))
    assert describe(provider, secrets="warn").calls == 1
    tiles = [np.asarray(image) for image in provider.seen[0].images]
    assert sum(map(len, tiles)) == 9000
    assert all(tile.shape[1] == 1440 and tile[[0, -1]].min() == 255 for tile in tiles)
    frames = [drawn(f"Step {name} of the setup") for name in ("one", "two", "three")]
    frames[0].save("in/steps.gif", save_all=True, append_images=frames[1:], duration=900)
    assert describe(provider).calls == 1 and len(provider.seen[1].images) == 3
    assert "part alone" not in provider.seen[1].prompt


def test_a_script_that_we_cannot_read_is_transcribed_without_our_warnings(provider):
    provider.in_turn(says(transcription="Не удалось загрузить файл"))
    jointly(provider, inputs=DATA / "scripts/russian.png")
    assert (only_row()["status"], only_row()["warnings"]) == ("ok", [])
