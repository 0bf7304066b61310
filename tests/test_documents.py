"""The pictures inside documents."""

import io
import json
import shutil
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest
from PIL import Image

import describe_batch
from describe_batch.children import Children
from helpers import (
    DATA,
    chunks_by_id,
    describe,
    drawn,
    everything_stored,
    kill_first_child,
    run,
    save,
    table,
)

DOCUMENTS = DATA / "documents"
R = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'


def png(*texts, **drawing):
    drawn(*texts, **drawing).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def packed(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def write(name, data):
    Path("in").mkdir(exist_ok=True)
    Path("in", name).write_bytes(data if isinstance(data, bytes) else data.encode())


def links(*pairs):
    listed = (
        f'<Relationship Id="r{n}" Type="x/{k}" Target="{t}"/>' for n, (k, t) in enumerate(pairs)
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def deck(shapes, media, slide=""):
    return packed(
        {
            "_rels/.rels": links(("officeDocument", "p.xml")),
            "p.xml": f'<presentation {R}><sldIdLst><sldId id="9" r:id="r0"/></sldIdLst>'
            '<sldSz cx="9000000" cy="6000000"/></presentation>',
            "_rels/p.xml.rels": links(("slide", "s.xml")),
            "s.xml": f"<sld {R} {slide}><cSld><spTree>{shapes}</spTree></cSld></sld>",
            "_rels/s.xml.rels": links(*(("image", str(n)) for n in range(len(media)))),
        }
        | {str(n): data for n, data in enumerate(media)}
    )


def at(y, height, turn="", x=0):
    return f'<xfrm {turn}><off x="{x}" y="{y}"/><ext cx="6400000" cy="{height}"/></xfrm>'


def picture(place, number=0):
    return f'<pic><blipFill><blip r:embed="r{number}"/></blipFill><spPr>{place}</spPr></pic>'


def texts():
    return [row["ocr_text"] for row in table()]


def test_every_case_of_the_sample_documents():
    shutil.copytree(DOCUMENTS / "files", "in")
    run(documents=True)
    rows = table()
    for case in map(json.loads, (DOCUMENTS / "expected.jsonl").read_text("utf-8").splitlines()):
        own = [row for row in rows if row["document"] == f"in/{case['document']}"]
        showing = [row for row in own if case.get("code", "?") in (row["ocr_text"] or "")]
        if case.get("fails"):
            assert [row["status"] for row in own] == ["failed"], case
        elif case.get("hidden"):
            assert not showing, case
        else:
            assert case.get("near", "") in (showing[0]["nearby_text"] or ""), case
            assert showing[0]["document_page"] == case.get("page"), case
    hit = describe_batch.search("what ends the tare routine?", "out", ranked=True)[0]
    assert (hit.document, hit.document_page) == ("in/pdf/scale-manual.pdf", 2)
    assert {"document": hit.document, "document_page": 2}.items() <= next(
        chunk["metadata"] for chunk in table("chunks") if "TKU-9263" in chunk["text"]
    ).items()
    describe_batch.report("out")
    assert len(list(Path("out/report/thumbnails").iterdir())) == len(
        {r["sha256"] for r in rows} - {None}
    )
    assert run().removed == 0 and table() == rows


def test_what_is_covered_turned_off_the_slide_or_hidden():
    shown = png("Login worked", "Secret 4471")
    upside_down = io.BytesIO()
    drawn("Mirrored label").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(upside_down, "PNG")
    cover = f"<sp><spPr>{at(550_000, 1_000_000)}<solidFill/></spPr></sp>"
    others = picture(at(3_000_000, 1_600_000, 'flipH="1"'), 1) + picture(
        at(0, 1_600_000, x=9_500_000)
    )
    write(
        "a.pptx", deck(picture(at(0, 1_600_000)) + cover + others, [shown, upside_down.getvalue()])
    )
    write("b.pptx", deck(picture(at(0, 1_600_000)), [shown], 'show="0"'))
    run(documents=True)
    assert texts() == ["Login worked", "Mirrored label"] and b"Secret" not in everything_stored()


def test_without_libreoffice_a_row_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    write("a.pptx", deck(picture(at(0, 1_600_000)), [b"\1\0\0\0" + bytes(80)]))
    shutil.copy(DOCUMENTS / "more/files/office/boiler-guide.doc", "in")
    assert run(documents=True).failures_by_cause == {"missing_extra": 2}
    assert all("apt-get install libreoffice" in row["error_message"] for row in table())


def check_more(folder):
    """Each case of the further formats in this folder is one row, with its code and its words."""
    shutil.copytree(DOCUMENTS / "more/files" / folder, f"in/{folder}")
    run(documents=True)
    cases = map(json.loads, (DOCUMENTS / "more/expected.jsonl").read_text("utf-8").splitlines())
    rows = [row for row in table() if row["document"]]
    for case in (own := [case for case in cases if case["document"].startswith(folder)]):
        (row,) = (row for row in rows if case["code"] in (row["ocr_text"] or ""))
        assert case.get("near", "") in (row["nearby_text"] or "")
        assert (row["document"], row["document_page"]) == (
            f"in/{case['document']}",
            case.get("page"),
        )
    assert len(rows) == len(own)


@pytest.mark.parametrize("folder", ["mail", "pdf", "vault"])
def test_outlook_mails_drawn_figures_layered_scans_and_wiki_embeds(folder):
    check_more(folder)


def test_opendocument_epub_and_mail_nest_in_an_archive():
    frame = '<frame style-name="c" width="16cm" height="2cm">'
    frame += '<image href="p.png"/><desc>Alt</desc></frame>'
    style = '<style name="c"><graphic clip="rect(0cm, 0cm, 2.7cm, 0cm)"/></style>'
    content = f"<d>{style}<body><text><h>Gates</h><p>{frame}</p></text></body></d>"
    odt = {"mimetype": "", "META-INF/manifest.xml": "", "content.xml": content}
    epub = {
        "META-INF/container.xml": '<c><rootfile full-path="b/b.opf"/></c>',
        "b/b.opf": '<p><item id="1" href="c.xhtml"/><itemref idref="1"/></p>',
        "b/c.xhtml": '<p>Chapter</p><img src="../i.png"/><img hidden src="../u.png"/>',
        "i.png": png("In a book"),
        "u.png": png("Unused"),
    }
    (mail := EmailMessage()).set_content("See the book.")
    mail.add_attachment(packed(epub), "application", "octet-stream", filename="b.epub")
    members = {"a.odt": packed(odt | {"p.png": png("Kept line", "Cut line")}), "m.eml": bytes(mail)}
    write("all.zip", packed(members | {"bad.pdf": b"%PDF-1.4 and no more"}))
    run("in/all.zip")
    assert texts() == ["Kept line", None, "In a book"]
    assert table()[0]["nearby_text"] == "Alt\nGates"
    assert table()[2]["source"] == "in/all.zip#m.eml#b.epub#b/c.xhtml#../i.png"


def test_edits_change_only_their_pictures_and_nearby_text_bills_nothing(provider):
    for name in "abc":
        save(f"in/.img/{name}.png", f"Picture {name}")
    page = "Intro\n\n![Alpha](.img/a.png)\n\nOne\n\nTwo\n\n![Beta](.img/b.png)\n"
    write("p.md", page)
    assert describe(provider, documents=True).calls == 2
    assert any("Alpha" in seen.prompt for seen in provider.seen)
    write("p.md", "![New](.img/c.png)\n\nPreface\n\n" + page.replace("Beta", "Gamma"))
    assert describe(provider, documents=True).calls == 1
    changed = {change["metadata"]["source"][-5:] for change in describe_batch.changes(1, "out")}
    assert changed == {"b.png", "c.png"} and [row["stale"] for row in table()] == [
        False,
        False,
        True,
    ]
    save("in/.img/a.png", "Redrawn")
    assert describe(provider, documents=True).calls == 1
    save("in/other.png", "Other")
    Path("in/p.md").unlink()
    assert describe(provider, documents=True).removed == 3 and len(table("chunks")) == 1


def test_an_unchanged_document_is_not_parsed_and_a_damaged_one_keeps_its_chunks(
    provider, monkeypatch
):
    write("a.zip", data := packed({"a.png": png("One"), "b.png": png("Two")}))
    describe(provider, documents=True)
    before = chunks_by_id()
    write("a.zip", data)
    with monkeypatch.context() as patch:
        patch.setattr(Children, "call", None)
        assert describe(provider, documents=True).reused == 2
    write("a.zip", data[:-40])
    assert describe(provider, documents=True).failures_by_cause == {"corrupt_document": 1}
    assert chunks_by_id() == before
    write("a.zip", data)
    summary = describe(provider, documents=True)
    assert (summary.ok, summary.failed, summary.calls) == (2, 0, 0)


def test_a_link_leads_neither_out_of_the_folder_nor_to_the_network(provider):
    save("outside.png", "Outside")
    save("in/.a/inside.png", "Inside")
    Path("in/.a/link.png").symlink_to("../../outside.png")
    addresses = ["../outside.png", ".a/link.png", Path("outside.png").absolute().as_uri()]
    write(
        "p.html",
        "".join(
            f'<img src="{a}">' for a in [*addresses, f"{provider.url}/a.png", "/.a/inside.png"]
        ),
    )
    run(documents=True, allow_private_urls=True)
    assert texts() == ["Inside"] and not provider.seen


def test_a_page_shows_what_its_style_shows_and_a_bad_picture_loses_no_other():
    save("in/.a.png", "Active")
    save("in/.b.png", "Closed")
    style = "<style>.tab{display:none}.tab.on{display:block}@media print{.on{display:none}}</style>"
    tabs = '<p class="tab on"><img src=".a.png"></p><p class="tab"><img src=".b.png"></p>'
    write("p.html", f'{style}{tabs}<img src="data:image/png;base64,iVBOR...">')
    run(documents=True)
    assert texts() == ["Active", None]


def test_a_limit_costs_one_document():
    nested = packed({"a.png": png("Deep")})
    for _ in range(8):
        nested = packed({"a.zip": nested})
    write("a.zip", nested)
    write("b.zip", packed({"a.png": png("Sound")}))
    summary = run(documents=True)
    assert (summary.failures_by_cause, summary.ok) == ({"too_large": 1}, 1)


def test_a_crash_costs_one_document_until_the_next_run(monkeypatch):
    for name in "abc":
        write(f"{name}.zip", packed({"a.png": png("Sound")}))
    kill_first_child(monkeypatch)
    summary = run(documents=True)
    assert (summary.failures_by_cause, summary.ok) == ({"internal_error": 1}, 2)
    assert "was killed" in table("failures")[0]["error_message"]
    assert run(documents=True).ok == 3


def test_a_tool_answers_for_each_picture_of_a_document():
    result = describe_batch.extract_text(DOCUMENTS / "files/pdf/billing-export.pdf")["result"]
    assert [picture["document_page"] for picture in result["pictures"]] == [1, 2, 3]
    assert "RTV-6734" in result["text"] and "VWE-2769" not in result["text"]
