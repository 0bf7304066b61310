"""Save the pictures that a tool finds in documents: `document_peers.py NAME OUTPUT DOCUMENT...`."""

import asyncio
import base64
import io
import re
import sys
from contextlib import suppress
from pathlib import Path


def describe_batch():
    from describe_batch.sources.documents.formats import pictures_in
    from describe_batch.sources.documents.found import Allowance, Found

    def find(path):
        def linked(link, with_data=False):
            return Found(file.read_bytes()) if (file := path.parent / link).exists() else Found()

        with path.open("rb") as document:
            return [
                found.data for found in pictures_in(document, path.name, linked, Allowance(256e6))
            ]

    return find


def xberg():
    import xberg

    def find(path):
        config = xberg.ExtractionConfig(images=xberg.ImageExtractionConfig(), disable_ocr=True)
        found = asyncio.run(xberg.extract(xberg.ExtractInput(kind="uri", uri=str(path)), config))
        return [picture for document in found.results for picture in within(document)]

    def within(document):
        yield from (bytes(image.data) for image in document.images or ())
        for child in document.children or ():
            yield from within(child.result)

    return find


def markitdown():
    from markitdown import MarkItDown

    def find(path):
        text = converter.convert(path, keep_data_uris=True).markdown
        return list(map(base64.b64decode, re.findall(r"base64,([\w+/=]+)", text)))

    converter = MarkItDown()
    return find


def docling():
    from docling.datamodel.pipeline_options import PdfPipelineOptions
    from docling.document_converter import DocumentConverter, PdfFormatOption

    def find(path):
        document = converter.convert(path).document
        for image in filter(None, (picture.get_image(document) for picture in document.pictures)):
            image.save(file := io.BytesIO(), "PNG")
            yield file.getvalue()

    options = PdfPipelineOptions(generate_picture_images=True, images_scale=2, do_ocr=False)
    converter = DocumentConverter(format_options={"pdf": PdfFormatOption(pipeline_options=options)})
    return find


FINDERS = {finder.__name__: finder for finder in (describe_batch, xberg, markitdown, docling)}

if __name__ == "__main__":
    name, output, *documents = sys.argv[1:]
    find = FINDERS[name]()
    for number, document in enumerate(documents):
        with suppress(Exception):  # a document that it cannot open has no pictures
            for place, data in enumerate(filter(None, find(Path(document)))):
                Path(output, f"{number}-{place}.png").write_bytes(data)
