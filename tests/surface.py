"""List what a program may rely on: names, arguments, flags, columns and MCP tools.

Run as a program, it prints the list of the installed release.
"""

import dataclasses
import inspect
import json
import sys

import anyio
import click
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

import describe_batch
from describe_batch.cli import main
from describe_batch.errors import NOTES


def surface():
    return {
        "python": {name: _public(name) for name in describe_batch.__all__},
        "commands": {name: _parameters(command) for name, command in main.commands.items()},
        "mcp_tools": anyio.run(_mcp_tools),
        "error_codes": dict.fromkeys(NOTES, True),
    }


def _public(name):
    value = getattr(describe_batch, name)
    found = {"module": value.__module__}
    if inspect.isfunction(value) or dataclasses.is_dataclass(value):
        found["arguments"] = _arguments(value)
    if inspect.isclass(value):
        fields = [name for base in value.__mro__ for name in inspect.get_annotations(base)]
        members = {*dir(value), *fields} - {*dir(dict)}
        found["members"] = {member: True for member in sorted(members) if member[0] != "_"}
        found["bases"] = {base.__name__: True for base in value.__mro__ if base is not value}
    else:
        found["is_async"] = inspect.iscoroutinefunction(value)
    return found


def _arguments(function):
    return {
        p.name: {
            "place": place if p.kind is p.POSITIONAL_OR_KEYWORD else p.kind.name,
            "default": "required" if p.default is p.empty else repr(p.default),
        }
        for place, p in enumerate(inspect.signature(function).parameters.values())
    }


def _parameters(command):
    return {
        name: {
            "required": p.required,
            "values": 0 if getattr(p, "is_flag", False) else p.nargs,
            "repeatable": p.multiple,
            "choices": dict.fromkeys(p.type.choices, True)
            if isinstance(p.type, click.Choice)
            else {},
        }
        for p in command.params
        for name in (*p.opts, *p.secondary_opts)
    }


async def _mcp_tools():
    server = StdioServerParameters(command=sys.executable, args=["-m", "describe_batch", "mcp"])
    async with stdio_client(server) as streams, ClientSession(*streams) as client:
        await client.initialize()
        tools = (await client.list_tools()).tools
    return {
        tool.name: {
            name: {
                "type": schema.get("type"),
                "default": schema.get("default"),
                "required": name in tool.input_schema.get("required", ()),
            }
            for name, schema in tool.input_schema["properties"].items()
        }
        for tool in tools
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1, ensure_ascii=False))
