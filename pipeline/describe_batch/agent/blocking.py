"""The tools for code that is not async."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from describe_batch.agent import capability, chat, tools
from describe_batch.synchronous import result_of

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _blocking(function: Callable[_P, Awaitable[_T]]) -> Callable[_P, _T]:
    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        return result_of(lambda: function(*args, **kwargs))

    return call


ask = _blocking(tools.aask)
crop = _blocking(tools.acrop)
extract_text = _blocking(tools.aextract_text)
compare = _blocking(tools.acompare)
inspect = _blocking(tools.ainspect)
inline = _blocking(chat.ainline)
check_backend = _blocking(capability.acheck_backend)
