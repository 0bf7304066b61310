"""The program that parses documents, in a process of its own: a crash or a hang costs only one."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from describe_batch.children import serve
from describe_batch.errors import ImageError
from describe_batch.records import Failure
from describe_batch.sources.documents.flow import MASKS
from describe_batch.sources.documents.formats import pictures_in
from describe_batch.sources.documents.found import (
    MOST_PICTURES,
    Allowance,
    Found,
    PastLimit,
    missing,
)
from describe_batch.sources.documents.parsers import Message, Order

_MOST_MEMORY = 8 * 2**30


def main() -> None:
    warnings.simplefilter("ignore")
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    serve(lambda order: map(msgspec.msgpack.encode, _messages(Order(*json.loads(order)))))


def _messages(order: Order) -> Iterator[Message]:
    def resolve(link: str) -> Found | None:
        if not order.folder:
            return Found(link=link, name=link) if order.has_neighbours else None
        path = os.path.realpath(
            os.path.join(order.folder, link[1:])
            if link.startswith("/")
            else os.path.join(os.path.dirname(order.path), link)
        )
        if not Path(path).is_relative_to(os.path.realpath(order.folder)):
            return None
        found = Found(
            link=os.path.relpath(path, os.path.realpath(order.folder)), name=link.lstrip("/")
        )
        return found if os.path.isfile(path) else replace(found, failure=missing(link).failure)

    MASKS.set(order.masks)
    try:
        with open(order.path, "rb") as file:
            found = pictures_in(file, order.name, resolve, Allowance(order.most_pixels))
            for count, picture in enumerate(found):
                if count == MOST_PICTURES:
                    raise PastLimit(f"has over {MOST_PICTURES:,} pictures")
                yield picture, None
    except ImageError as error:
        yield None, Failure.of(error)
    except MemoryError:
        yield (
            None,
            Failure.of(PastLimit(f"takes over {_MOST_MEMORY // 2**30} GiB of memory to open")),
        )
    except OSError as error:
        yield None, Failure("file_unreadable", f"{error.strerror}.", True)
    else:
        yield None, None


if __name__ == "__main__":
    main()
