"""Keep the modules that once defined public names importable under their former paths."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_NOW_AT = {
    f"describe_batch.{former}": f"describe_batch.{present}"
    for former, present in {
        "agent": "tools",
        "agent.blocking": "tools.blocking",
        "agent.capability": "tools.capability",
        "agent.chat": "tools.chat",
        "agent.envelope": "tools.envelope",
        "agent.tools": "tools.single",
        "engine": "runs",
        "engine.summary": "runs.summary",
        "mcp_server": "mcp.server",
    }.items()
}


class _FormerPaths(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _NOW_AT else None

    def exec_module(self, module: ModuleType) -> None:
        present = vars(import_module(_NOW_AT[module.__name__]))
        vars(module).update({name: value for name, value in present.items() if name[0] != "_"})


def keep_former_paths() -> None:
    sys.meta_path.append(_FormerPaths())
