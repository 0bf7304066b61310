"""The tools for code that is not async."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from describe_batch.synchronous import result_of
from describe_batch.tools import capability, chat, single

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _blocking(function: Callable[_P, Awaitable[_T]]) -> Callable[_P, _T]:
    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        return result_of(lambda: function(*args, **kwargs))

    return call


ask = _blocking(single.aask)
crop = _blocking(single.acrop)
extract_text = _blocking(single.aextract_text)
compare = _blocking(single.acompare)
inspect = _blocking(single.ainspect)
inline = _blocking(chat.ainline)
check_backend = _blocking(capability.acheck_backend)
