"""The MCP server: agent-vision-mcp's six tools under their own names, and a search of results."""

import json
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Annotated

import anyio
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from describe_batch import api
from describe_batch.mcp.limits import capabilities
from describe_batch.settings import TASKS, Settings
from describe_batch.tools import single
from describe_batch.tools.envelope import Envelope, errors_into, new_envelope
from describe_batch.tools.sources import permitted

Image = Annotated[str, Field(description="A file path, http(s) URL, data URL or base64.")]
Prompt = Annotated[str, Field(description="Your question. Leave it out for a description.")]
Task = Annotated[str, Field(description=f"What to attend to: {', '.join(TASKS)}.")]
Share = Annotated[float, Field(description="From 0 to 1, measured from the top left.")]
Raw = Annotated[bool, Field(description="Add the model's reply and token counts.")]
Ref = Annotated[bool, Field(description="Add the file's name, or the URL without its query.")]

# Clients may send agent-vision-mcp's default prompts back to us. They mean "no question".
_DESCRIBE = "请描述这张图片的内容。"
_DESCRIBE_REGION = "请详细描述这个区域的内容"
_COMPARE = "请比较这些图片的异同"


class _Tools:
    def __init__(self, settings: Settings, output: str) -> None:
        self._settings, self._output = settings, output

    async def vision_analyze(
        self,
        image_source: Image,
        prompt: Prompt = _DESCRIBE,
        task: Task = "general",
        detail: Annotated[str, Field(description="auto, low or high.")] = "auto",
        include_raw: Raw = False,
        include_source_ref: Ref = False,
    ) -> CallToolResult:
        """Describe an image, or answer a question about it."""
        return _result(
            await single.aask(
                image_source,
                _asked(prompt),
                task=task,
                detail=detail,
                include_raw=include_raw,
                include_source_ref=include_source_ref,
                settings=self._settings,
            )
        )

    async def vision_inspect(
        self, image_source: Image, include_source_ref: Ref = False
    ) -> CallToolResult:
        """Give an image's size, format and colour mode, with no model."""
        return _result(
            await single.ainspect(
                image_source, include_source_ref=include_source_ref, settings=self._settings
            )
        )

    async def vision_crop_analyze(
        self,
        image_source: Image,
        x: Share,
        y: Share,
        width: Share,
        height: Share,
        prompt: Prompt = _DESCRIBE_REGION,
        task: Task = "general",
        include_raw: Raw = False,
        include_source_ref: Ref = False,
    ) -> CallToolResult:
        """Look closely at one region of an image, cut from the full-size original."""
        return _result(
            await single.acrop(
                image_source,
                x,
                y,
                width,
                height,
                _asked(prompt),
                task=task,
                include_raw=include_raw,
                include_source_ref=include_source_ref,
                settings=self._settings,
            )
        )

    async def vision_extract_text(
        self,
        image_source: Image,
        language: str = "auto",
        preserve_layout: bool = True,
        include_raw: Raw = False,
        include_source_ref: Ref = False,
    ) -> CallToolResult:
        """Transcribe an image in reading order, with the box of each block of text."""
        return _result(
            await single.aextract_text(
                image_source,
                language=language,
                preserve_layout=preserve_layout,
                include_raw=include_raw,
                include_source_ref=include_source_ref,
                settings=self._settings,
            )
        )

    async def vision_compare(
        self,
        image_sources: list[str],
        prompt: Prompt = _COMPARE,
        focus: Annotated[
            str, Field(description="general, layout, text, colors or changes.")
        ] = "general",
        include_raw: Raw = False,
        include_source_ref: Ref = False,
    ) -> CallToolResult:
        """List how two to four images differ from the first, in text and in pixels."""
        return _result(
            await single.acompare(
                image_sources,
                _asked(prompt),
                focus=focus,
                include_raw=include_raw,
                include_source_ref=include_source_ref,
                settings=self._settings,
            )
        )

    async def vision_capabilities(self) -> CallToolResult:
        """Show this server's tools, models and limits."""
        envelope = new_envelope("vision_capabilities")
        with errors_into(envelope, {}):
            described = {name: getattr(self, name).__doc__ for name in _NAMES}
            envelope["result"] = capabilities(self._settings, described)
        return _result(envelope)

    async def vision_search(
        self,
        query: str,
        limit: int = 10,
        output_dir: Annotated[
            str | None, Field(description="Another output folder, within the allowed paths.")
        ] = None,
        ranked: Annotated[bool, Field(description="For a question: no word has to match.")] = False,
    ) -> CallToolResult:
        """Find images by their text in the output folder of a describe-batch run."""
        envelope = new_envelope("vision_search")
        with errors_into(envelope, {}):
            folder = permitted(output_dir, self._settings) if output_dir else self._output
            hits = await anyio.to_thread.run_sync(
                partial(api.search, query, folder, limit=min(max(limit, 1), 100), ranked=ranked)
            )
            envelope["result"] = {"hits": [asdict(hit) for hit in hits]}
        return _result(envelope)


_NAMES = [name for name in vars(_Tools) if name.startswith("vision_")]


def serve(settings: Settings, output: str) -> None:
    # At INFO, httpx would log each URL with its signature.
    server = MCPServer("describe-batch", version=version("describe-batch"), log_level="WARNING")
    served = _Tools(settings, output)
    for name in _NAMES:
        server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)(
            getattr(served, name)
        )
    server.run("stdio")


def _asked(prompt: str) -> str | None:
    return None if prompt.strip() in ("", _DESCRIBE, _DESCRIBE_REGION, _COMPARE) else prompt


def _result(envelope: Envelope) -> CallToolResult:
    text = TextContent(type="text", text=json.dumps(envelope, ensure_ascii=False))
    return CallToolResult(content=[text], is_error=not envelope["ok"])
