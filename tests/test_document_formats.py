"""Documents as their formats allow them to be: no picture in one passes in silence."""

import base64
import io
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest

from helpers import chunks_by_id, describe, drawn, run, table
from test_documents import R, at, deck, links, packed, picture, png, texts, write

pytestmark = pytest.mark.formats


@pytest.fixture
def found(provider):
    """Runs without reading, and gives each row's name and status."""

    def rows():
        rows.summary = describe(provider, documents=True, secrets="warn")
        return [(row["source"].partition("#")[2], row["error_code"] or "ok") for row in table()]

    return rows


def beside(name, *texts):
    (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png(*texts or [name]))


def test_markdown_is_utf_8_whatever_stray_byte_it_has(found):
    beside("español.png")
    write("a.md", "Größe und Tür ".encode() + b"\x92\n\n" + "![](español.png)".encode())
    assert found()[0] == ("español.png", "ok") and "Größe und Tür" in table()[0]["nearby_text"]


def test_html_is_read_in_the_charset_that_it_declares(found):
    beside("a.png")
    write("a.html", '<meta charset="koi8-r"><p>Ошибка входа<img src="a.png">'.encode("koi8-r"))
    assert found()[0] == ("a.png", "ok") and table()[0]["nearby_text"] == "Ошибка входа"


@pytest.mark.parametrize(
    ("data", "code"), [(b"", "empty_file"), (bytes(range(8)) * 50, "corrupt_document")]
)
def test_a_page_that_is_cut_to_nothing_or_garbage_fails_and_keeps_its_pictures(found, data, code):
    beside(".img/a.png")
    write("a.md", "![](.img/a.png)")
    found()
    before = chunks_by_id()
    write("a.md", data)
    assert found() == [("", code), (".img/a.png", "ok")] and chunks_by_id() == before


@pytest.mark.parametrize(
    "page",
    [
        "<Tabs>\n  <Tab>\n\n    ![](.img/a.png)\n\n  </Tab>\n</Tabs>",
        "<figure>\n![](.img/a.png)\n</figure>",
        "!!! note\n\n    ![](.img/a.png)",
        ":::{image} .img/a.png\n:alt: A panel\n:::",
    ],
)
def test_pictures_under_components_admonitions_and_directives(found, page):
    beside(".img/a.png")
    write("a.md", page)
    assert found() == [(".img/a.png", "ok")]


@pytest.mark.parametrize("link", ["![](/img/a.png)", "![[a.png]]"])
def test_a_link_from_a_sites_root_or_by_name_alone(provider, link):
    beside("static/img/a.png")
    Path("in/docs").mkdir()
    write("docs/a.md", link)
    summary = describe(provider, documents=True, secrets="warn")
    assert (summary.ok, summary.duplicates) == (2, 1)


@pytest.mark.parametrize(
    "page",
    [
        '<base href=".img/"><img src="a.png">',
        '<picture><source type="image/jxl" srcset="no.jxl 2x"><img src=".img/a.png"></picture>',
        '<p hidden>Gone<div><img src=".img/a.png"></div>',
        "<table>" + "<tr><td>cell" * 20_000 + '<img src=".img/a.png">',
    ],
    ids=["base", "source", "unclosed", "rows"],
)
def test_html_is_read_as_a_browser_builds_it(found, page):
    beside(".img/a.png")
    write("a.html", page)
    assert [status for _, status in found()] == ["ok"]


def test_what_gives_no_row_is_counted(found):
    write("a.md", "![](https://example.org/a.png) ![](../../outside.png)")
    write("b.zip", packed({"notes.log": b"text"}))
    write("c.md", "No pictures.")
    write("~$lock.docx", b"\x05owner")
    for _ in range(2):
        assert found() == [] and found.summary.exit_code == 0
        assert found.summary.skipped == {
            "linked from the network": 1,
            "linked outside the input's folder": 1,
            "attached but no picture or document": 1,
            "without pictures": 1,
        }


def test_a_zip_with_utf_8_names_that_does_not_say_so(found):
    data = packed({"grXXXXe.png": png("One"), "a.md": "![](größe.png)"})
    write("a.zip", data.replace(b"grXXXXe", "größe".encode()))
    assert found() == [("a.md#größe.png", "ok"), ("größe.png", "ok")]


def test_a_zip_of_too_many_pictures_is_refused_from_its_listing(found, provider):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("0.png", png("First"))
        for number in range(50_000):
            archive.writestr(f"a{number}.png", b"")
    write("a.zip", file.getvalue())
    assert found() == [("", "too_large")] and provider.seen == []


def mail(html, **pictures):
    message = EmailMessage()
    message.set_content(html, "html")
    for name, data in pictures.items():
        message.add_attachment(data, "image", "png", filename=f"{name}.png", cid=f"<{name}>")
    return message


def test_an_attachment_whose_id_starts_anothers_is_read_too(found):
    write("a.eml", bytes(mail('<img src="cid:image10">', image10=png("Ten"), image1=png("One"))))
    assert [status for _, status in found()] == ["ok", "ok"]


def test_a_forwarded_mail_is_one_whatever_it_is_called(found):
    (outer := mail("See below")).add_attachment(
        mail("Hello", shot=png("One")), filename="Fwd: help"
    )
    write("a.eml", bytes(outer))
    assert found() == [("Fwd: help.eml#shot.png", "ok")]


def word(body, *targets, **parts):
    kinds = [("image", target) for target in targets] + [(kind, f"{kind}.xml") for kind in parts]
    own = {f"{kind}.xml": xml for kind, xml in parts.items()}
    main = {"_rels/.rels": links(("officeDocument", "d.xml")), "_rels/d.xml.rels": links(*kinds)}
    return main | own | {"d.xml": f"<document {R}><body>{body}</body></document>"}


def run_with(number, properties="", attribute="embed"):
    blip = f'<pic><blipFill><blip r:{attribute}="r{number}"/></blipFill></pic>'
    return f"<p><r><rPr>{properties}</rPr><drawing><inline>{blip}</inline></drawing></r></p>"


def test_a_run_that_a_style_hides_is_left_out():
    styles = """<styles><style styleId="Gone"><rPr><vanish/></rPr></style>
        <style styleId="Own"><basedOn val="Gone"/></style></styles>"""
    in_a_table = f'<tbl><tblPr><tblStyle val="Own"/></tblPr><tr><tc>{run_with(0)}</tc></tr></tbl>'
    body = run_with(0, '<rStyle val="Own"/>') + in_a_table + run_with(1)
    members = word(body, "a.png", "b.png", styles=styles)
    write("a.docx", packed(members | {"a.png": png("Hidden"), "b.png": png("Shown")}))
    run(documents=True)
    assert texts() == ["Shown"]


def test_parts_match_in_any_case_or_escaping_and_a_missing_one_fails(found):
    members = word("".join(map(run_with, range(3))), "Media/A.PNG", "b%20c.png", "gone.png")
    write("a.docx", packed(members | {"media/a.png": png("One"), "b%20c.png": png("Two")}))
    assert [status for _, status in found()] == ["ok", "ok", "corrupt_document"]


def test_a_picture_that_word_only_links_to_is_followed(found):
    beside(".img/a.png")
    members = word(
        run_with(0, attribute="link") + run_with(1, attribute="link"), ".img/a.png", "b.png"
    )
    members["_rels/d.xml.rels"] = members["_rels/d.xml.rels"].replace(
        "/>", ' TargetMode="External"/>'
    )
    write("a.docx", packed(members))
    assert [status for _, status in found()] == ["ok", "file_not_found"]
    assert "link in the document" in table()[1]["note"]


def test_a_body_that_is_imported_html_is_read_and_a_comment_is_counted(found):
    page = f'<img src="data:image/png;base64,{base64.b64encode(png("One")).decode()}">'
    members = word(
        '<altChunk r:id="r0"/>', "chunk.html", comments=f"<comments {R}>{run_with(0)}</comments>"
    )
    write("a.docx", packed(members | {"chunk.html": page}))
    assert [status for _, status in found()] == ["ok"]
    assert found.summary.skipped == {"in a comment": 1}


def test_a_tables_preview_in_a_presentation_is_no_picture(found):
    frame = (
        '<frame width="9cm" height="4cm"><table/><image href="Pictures/TablePreview1.svm"/></frame>'
    )
    content = (
        "<document-content><body><presentation><page>"
        f"{frame}</page></presentation></body></document-content>"
    )
    parts = {"mimetype": "", "META-INF/manifest.xml": "<m/>", "content.xml": content}
    write("a.odp", packed(parts | {"Pictures/TablePreview1.svm": b"VCLMTF"}))
    assert found() == []


def test_a_workbook_with_no_column_of_images_is_a_document():
    write("a.xlsx", deck(picture(at(0, 1_600_000)), [png("Inside")]))
    run("in/a.xlsx")
    assert texts() == ["Inside"]


def stream(dictionary, data):
    return b"<<%s /Length %d>>\nstream\n%s\nendstream" % (dictionary, len(data), data)


def pdf(content, page=b"", catalog=b"", resources=b"", others=()):
    """Object 5 is a picture, named /I, and `others` are numbered from 6."""
    image = drawn("Stamped on", size=(320, 80)).convert("L")
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<</XObject<</I 5 0 R>>%s%s>>%s>>" % (font, resources, page),
        stream(b"", content),
        stream(
            b"/Subtype/Image/Width 320/Height 80/ColorSpace/DeviceGray/BitsPerComponent 8",
            image.tobytes(),
        ),
        *others,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.7\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


SHOWS_IT = b"/BBox[0 0 320 80]/Resources<</XObject<</I 5 0 R>>>>", b"320 0 0 80 0 0 cm /I Do"
ATTACHED = b"<</Type/Filespec/F(shot.png)/EF<</F 6 0 R>>>>"


@pytest.mark.parametrize(
    "parts",
    [
        {
            "page": b"/Annots[<</Subtype/Stamp/Rect[50 500 370 580]/AP<</N 6 0 R>>>>]",
            "others": [stream(b"/Subtype/Form" + SHOWS_IT[0], SHOWS_IT[1])],
        },
        {
            "content": b"/Pattern cs /P scn 0 80 320 80 re f",
            "resources": b"/Pattern<</P 6 0 R>>",
            "others": [
                stream(
                    b"/PatternType 1/PaintType 1/TilingType 1/XStep 320/YStep 80" + SHOWS_IT[0],
                    SHOWS_IT[1],
                )
            ],
        },
        {
            "catalog": b"/Names<</EmbeddedFiles<</Names[(shot.png)%s]>>>>" % ATTACHED,
            "others": [stream(b"", png("Stamped on"))],
        },
        {
            "page": b"/Annots[<</Subtype/FileAttachment/Rect[50 500 60 510]/FS%s>>]" % ATTACHED,
            "others": [stream(b"", png("Stamped on"))],
        },
    ],
    ids=["stamp", "pattern", "attached", "pinned"],
)
def test_a_pdfs_picture_that_is_no_object_of_its_page(parts):
    write("a.pdf", pdf(**{"content": b""} | parts))
    run(documents=True)
    assert texts() == ["Stamped on"]


def test_a_pdf_page_is_drawn_once_for_its_letters_however_many_pictures_it_has(monkeypatch):
    from describe_batch.sources.documents import pdf as reader
    from describe_batch.sources.documents import pdf_page
    from describe_batch.sources.documents.found import Allowance

    drawings, draw = [], pdf_page.drawn
    monkeypatch.setattr(pdf_page, "drawn", lambda *given: drawings.append(1) or draw(*given))
    row = b"q 80 0 0 20 20 %d cm /I Do Q BT /F 9 Tf 200 %d Td (Row %d) Tj ET\n"
    data = pdf(b"".join(row % (25 * n, 25 * n + 6, n) for n in range(30)))
    pictures = list(reader.pictures(io.BytesIO(data), Allowance(1e8), None))
    assert (len(pictures), len(drawings)) == (30, 1) and "Row 29" in pictures[0].nearby
