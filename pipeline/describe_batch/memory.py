"""Tune the allocator. It serves the whole process, so only our own programs do that."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for them


def keep_freed_memory() -> None:
    """A page's many large arrays would each be fetched from the system, zeroed and given back."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, 32 * 2**20)
        set_option(_TRIM_THRESHOLD, 128 * 2**20)
