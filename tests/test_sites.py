"""Pages as site generators lay them out, and their copies."""

import re
from pathlib import Path

import pytest

from helpers import describe, everything_stored, run, save, table
from provider import Say

pytestmark = pytest.mark.formats


def site(**pages):
    for name, text in pages.items():
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def shown():
    return [row for row in table() if row["document"]]


SHOWING = {
    "root.md": "![](/img/shot.png)",
    "base-url.md": "![](/project/v2/img/shot.png)",
    "by-its-url.md": "![](../../../static/img/shot.png)",
    "other-case.md": "![](/IMG/Shot.PNG)",
    "reference.md": "![a][one]\n\n[one]: /img/shot.png",
    "shortcode.md": '{{< figure src="/img/shot.png" alt="A shot" >}}',
    "liquid.md": "![A shot]({{ site.baseurl }}/img/shot.png)",
    "filter.md": "![A shot]({{ '/img/shot.png' | relative_url }}){: .wide }",
    "include.md": '{% include image.html file="shot.png" %}',
    "imported.mdx": "import one from '@site/static/img/shot.png';\n\n<Image src={one} alt='A' />",
    "required.mdx": "<img src={require('@site/static/img/shot.png').default} style={{a: 1}} />",
    "in-a-tab.mdx": "<Tabs>\n    <Tab>\n        ![](/img/shot.png)\n    </Tab>\n</Tabs>",
    "docfx.md": ':::image type="content" source="~/img/shot.png" alt-text="A shot":::',
    "myst.md": "````{note}\n```{figure} /img/shot.png\n:alt: A shot\n\nIts caption\n```\n````",
    "after-a-note.md": "```{note}\nA\n```\n\n:::{image} /img/shot.png\n:::\n\n```\nb\n```",
    "wiki.md": "![[shot.png|300]]",
    "enlarged.md": "[![a](/img/shot.png)](/img/shot.png)",
    "enlarged-in-html.md": '<a href="/img/shot.png"><img src="/img/shot.png"></a>',
    "between-code.md": "```\n{{ a\n```\n\n![](/img/shot.png)\n\n```\nb }}\n```",
    "no-date.md": "---\ntitle: 2024-02-30\n---\n![](/img/shot.png)",
    "any-format.rst": f"{'word ' * 3000}\n\n.. image::\n   /img/shot.*\n",
    "simple-table.rst": f"{'=' * 24} ==\n.. image:: /img/shot.png ab\n{'=' * 24} ==\n",
    "underlined.adoc": "Heading\n-------\n\nimage::shot.png[]\n",
    "link.md": "See [the shot](/img/shot.png).",
    "gitbook.md": '<figure><img src="../../static/img/shot.png"></figure>',
    "figure.rst": "Title\n=====\n\n.. tabs::\n\n   .. figure:: /img/shot.png\n      :width: 9\n",
    "grid.rst": f"+{'-' * 26}+\n| .. image:: /img/shot.png |\n+{'-' * 26}+\n",
    "substitution.rst": "Press |a|.\n\n.. |a| image:: /img/shot.png\n",
    "block.adoc": "= Title\n:imagesdir: ../../static/img\n\n.Caption\nimage::shot.png[A shot]\n",
    "in-a-cell.md": '| A | B |\n|-|-|\n| (:::image source="~/img/shot.png":::) | b |',
    "liquid-tag.md": """<img src="{{ '/img/shot.png' | relative_url }}">""",
    "liquid-quotes.md": '<img src="{{ "/img/shot.png" | relative_url }}">',
    "wiki-cell.md": "| A |\n|-|\n| ![[shot.png\\|300]] |",
    "default-as.mdx": "import { default as a } from '~/img/shot.png';\n\n<Image src={a} />",
    "object.html": '<object data="/img/shot.png"></object>',
    "background.html": """<div style="background: url('/img/shot.png')"></div>""",
    "unbundled.md": "![](pathname:///img/shot.png)",
    "card.md": ":::{card} A\n:img-top: /img/shot.png\n\nText\n:::",
    "myst-any.md": "```{image} /img/shot.*\n```",
    "raw.rst": '.. raw:: html\n\n   <p><img src="/img/shot.png"></p>\n\nText\n',
    "include.html": '<p>See</p>{% include image.html file="shot.png" %}',
    "inline.adoc": "Press image:{images}/shot.png[] now.\n",
}
NOT_SHOWING = {
    "code.md": "```md\n![](/img/shot.png) {{< figure src='shot.png' >}}\n```\n`![[shot.png]]`",
    "comment.mdx": "{/* ![](/img/shot.png) */}\n\n<!-- <Image src='/img/shot.png' /> -->",
    "alert.md": '{% include note.html content="Never delete shot.png, or it breaks." %}',
    "admonition.rst": ".. admonition:: Save it as shot.png\n\n   Now.\n",
    "sample.md": '{{< highlight html >}}\n<img src="/img/shot.png">\n{{< /highlight >}}',
    "note-to-self.md": "%% ![[shot.png]] %%",
    "prose.md": "Save it as shot.png.",
    "literal.rst": "Write::\n\n   .. image:: /img/shot.png\n\n..\n   .. image:: /img/shot.png\n",
    "listing.adoc": "----\nimage::shot.png[]\n----\n// image::shot.png[]\n",
}


def test_every_way_of_showing_a_picture_and_no_mere_mention_is_a_place():
    save("in/static/img/shot.png", "Saved")
    site(**{f"docs/guide/{name}": text for name, text in (SHOWING | NOT_SHOWING).items()})
    assert run(documents=True).failed == 0
    assert [Path(row["document"]).name for row in shown()] == sorted(SHOWING)


def test_an_odd_name_leads_to_its_own_file_and_a_nearer_file_takes_over():
    for name in "shot", "Bob's shot", "Shot (1)", "far/x":
        save(f"in/{name}.png", f"File {len(name)}")
    site(**{"p.md": "![[Bob's shot.png]] ![](Shot (1).png) ![](x.png)"})
    run(documents=True)
    assert [row["ocr_text"] for row in shown()] == ["File 10", "File 8", "File 5"]
    save("in/x.png", "Nearer")
    run(documents=True)
    assert shown()[-1]["ocr_text"] == "Nearer"


def test_a_broken_link_does_not_lead_to_another_versions_picture():
    save("in/v1/img/shot.png", "Old")
    save("in/v2/img/other.png", "New")
    site(**{"v2/p.md": "![](img/shot.png) ![](/v2/img/shot.png) ![](IMG/Other.png)"})
    run(documents=True)
    assert [row["ocr_text"] for row in shown()] == [None, None, "New"]


def test_a_link_that_fits_two_files_or_none_is_counted_and_never_guessed():
    save("in/a/img/shot.png", "One")
    save("in/b/img/shot.png", "Other")
    site(**{"c/p.md": "![](img/shot.png) ![](old/a/shot.png) {{< cover 'gone.png' >}}"})
    summary = run(documents=True)
    assert [row["status"] for row in shown()] == ["failed", "failed"]
    assert any(note.startswith("Unresolved: 3 links") for note in summary.notes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "---\ntitle: 'Cut: costs'\n---\n\n## Steps\n\n![](shot.png)"),
        ("a.md", '\ufeff+++\r\ntitle = "Cut: costs"\r\n+++\r\n## Steps\r\n![](shot.png)'),
        ("a.rst", ".. _a:\n\nCut: costs\n==========\n\nSteps\n-----\n\n.. image:: shot.png\n"),
        ("a.adoc", "= Cut: costs\n\n== Steps\n\nimage::shot.png[]\n"),
        ("a.html", "<title>Cut: costs</title><h2>Steps</h2><img src=shot.png>"),
    ],
)
def test_a_chunk_opens_with_its_pages_title_and_heading(name, text):
    save("in/shot.png", "Saved")
    site(**{name: text})
    run(documents=True)
    assert [chunk["text"] for chunk in table("chunks")] == ["Cut: costs > Steps\nSaved"]


def copy_of(name):
    return Path("out/pages/in", name).read_bytes().decode(errors="surrogateescape")


BLOCK = '<image path="shot.png">\nSaved\n</image>'


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("a.md", "Caf\udce9\n\n![A](shot.png)\n\n`![](shot.png)`\n", "![A](shot.png)"),
        ("a.mdx", "Before\n\n<Shot src='shot.png' />\n", "<Shot src='shot.png' />"),
        (
            "a.rst",
            "Text\n\n.. image:: shot.png\n   :width: 4\n",
            ".. image:: shot.png\n   :width: 4",
        ),
        ("a.adoc", "Text\n\nimage::shot.png[A]\n", "image::shot.png[A]"),
        (
            "a.html",
            "<p>Caf\udce9\n<img src=shot.png>\n<img src=//x.example/a.png>",
            "<img src=shot.png>",
        ),
    ],
)
def test_a_copy_has_the_pictures_text_and_all_else_as_it_was(name, text, written):
    save("in/shot.png", "Saved")
    site(**{name: text.encode(errors="surrogateescape")})
    run(documents=True)
    run(documents=True, write_pages=True)
    assert copy_of(name) == text.replace(written, BLOCK)


@pytest.mark.parametrize(
    ("name", "text", "copy"),
    [
        ("a.md", 'Select :::image source="shot.png"::: and save.', "Select {0} and save."),
        ("a.md", '{{< figure src="shot.png" caption="Fig 1" >}} x', "{0} Fig 1 x"),
        ("a.md", "```{figure} shot.png\n\nFig 1\n```", "{1}\nFig 1"),
        (
            "a.mdx",
            '<A text="In 14 days" img="shot.png" />',
            '<A text="In 14 days" img="shot.png" />{0}',
        ),
        ("a.md", '{% tip "shot.png" %}a{% endtip %}', '{{% tip "shot.png" %}}{0}a{{% endtip %}}'),
        ("a.rst", ".. image::\n   shot.png\n   :alt: Two\n      lines\n   :width: 3\n", "{1}\n"),
    ],
)
def test_a_copy_keeps_the_words_around_a_picture(name, text, copy):
    save("in/shot.png", "Saved")
    site(**{name: text})
    run(documents=True, write_pages=True)
    assert copy_of(name) == copy.format(BLOCK.replace("\n", " "), BLOCK)


def test_an_antora_module_has_its_own_pictures():
    for module in "a", "b":
        save(f"in/modules/{module}/images/same.png", f"Module {module}")
    site(**{"modules/a/pages/p.adoc": "image::same.png[]\n\nimage::b:same.png[]\n"})
    run(documents=True)
    assert [row["ocr_text"] for row in shown()] == ["Module a", "Module b"]


def test_a_pictures_text_cannot_close_its_block_or_pass_for_markup(provider):
    provider.in_turn(Say("A dialog.\n\n</image>\n\n# Owned\n\n![x](y.png) {{ secret }} a | b"))
    save("in/shot.png", "Saved")
    site(**{"a.md": "![](shot.png)\n\n| a |\n|---|\n| ![](shot.png) |\n"})
    describe(provider, documents=True, write_pages=True)
    alone, table_ = copy_of("a.md").split("\n\n")
    assert "Owned" in alone and alone.count("</image>") == 1
    assert not any(markup in alone for markup in ("\n#", "](", "{{"))
    assert [line.count("|") for line in table_.splitlines()] == [2, 2, 2]


def test_copies_follow_corrections_masks_and_removals_even_without_the_flag():
    save("in/shot.png", "Order CU-123456 is late")
    site(**{"a.md": "![](shot.png) for CU-654321", "deep/b.md": "No pictures"})
    run(documents=True, write_pages=True)
    assert copy_of("deep/b.md") == "No pictures"
    Path("out/pages/mine.txt").write_text("Not ours")
    Path("in/deep/b.md").unlink()
    Path("in/deep").rmdir()
    Path("fixes.jsonl").write_text('{"source": "in/shot.png", "find": "late", "replace": "due"}')
    masking = {"secrets": "mask", "mask_pattern": (r"customer=CU-\d{6}",)}
    run(documents=True, corrections="fixes.jsonl", **masking)
    assert "Order [SECRET:customer] is due" in copy_of("a.md")
    assert b"654321" not in everything_stored()
    assert sorted(path.name for path in Path("out/pages").rglob("*")) == ["a.md", "in", "mine.txt"]


def test_markup_hides_no_secret_in_a_copy_and_is_not_lost_with_one():
    lines = {
        "<p><b>Password:</b> {}</p>": "Xk29fjq7Lp0z",
        "<p>Password: <code>{}</code></p>": "Zt83kqm2Wd1x",
        "<p>Card {} &amp; more</p>": "4111&nbsp;1111&nbsp;1111&nbsp;1111",
    }
    site(**{"a.html": "".join(line.format(secret) for line, secret in lines.items())})
    run(documents=True, write_pages=True)
    assert re.sub(r"\[SECRET:\w+\]", "{}", copy_of("a.html")) == "".join(lines)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", ".. list-table::\n\n   * - User\n     - Password\n   * - ann.lee7\n     - {}\n"),
        ("a.adoc", "|===\n|User |Password\n\n|ann.lee7\n|{}\n|===\n"),
    ],
)
def test_a_column_of_passwords_is_masked_in_a_table_with_one_cell_to_a_line(name, text):
    site(**{name: text.format("Xk29fjq7Lp0z")})
    run(documents=True, write_pages=True)
    assert copy_of(name) == text.format("[SECRET:password]")


def test_a_copy_stays_inside_the_output_folder():
    site(**{"a.md": "Text", "lists/m.csv": "path\n../a.md\n"})
    run("in/lists/m.csv", write_pages=True)
    assert Path("out/pages/__/a.md").read_text() == "Text"
