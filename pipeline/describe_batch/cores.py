"""How many cores this process may really use."""

import math
import os
from pathlib import Path


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """A container sees all of its host's cores, but is throttled beyond its quota."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = visible or 1
    for files in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        try:
            quota, period = map(
                int, " ".join((cgroup / name).read_text() for name in files).split()
            )
        except (OSError, ValueError):  # not this version of cgroups, or no quota
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores
