"""How many cores a run may use."""

import os

import pytest

from describe_batch.cores import usable_cores


@pytest.mark.parametrize(("quota", "cores"), [("max", 8), ("300000", 3), ("50000", 1)])
def test_cores_are_counted_by_the_containers_quota(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    (tmp_path / "cpu.max").write_text(f"{quota} 100000")
    assert usable_cores(tmp_path) == cores
