"""Documents, masking and batches on Ray, with inputs and state in a bucket."""

import io
import os
import zipfile
from pathlib import Path

import describe_batch
from batch_provider import Batches
from helpers import cli, save

PASSWORD = "Tr7ub4dor9x"


def test_each_night_on_a_fresh_machine(cluster, bucket, provider):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        members.write(save("a.png", "Login failed.", f"Password: {PASSWORD}"))
    bucket.put("in/claim.zip", archive.getvalue())
    bucket.put("in/wiki/page.md", b"![The gate](../.img/b.png)")
    bucket.put("in/.img/b.png", save("b.png", "Gate three is locked.").read_bytes())
    vendor, output = Batches(provider), f"{bucket.url}/out"
    flags = "--documents", "--secrets", "mask", "--tier", "batch", "--runner", "ray"

    def night(machine):
        environment = os.environ | {"DESCRIBE_BATCH_CACHE": str(Path(machine).absolute())}
        return cli(f"{bucket.url}/in", "-o", output, *provider.flags(), *flags, env=environment)

    assert night("first").returncode == 3
    vendor.end()
    assert night("second").returncode == 0
    assert [row["ocr_text"].split()[-1] for row in describe_batch.results(output)] == [
        "[SECRET:password]",
        "locked.",
    ]
    assert len(vendor.billed) == 2 and not vendor.files
    for seen in vendor.billed:
        assert PASSWORD not in f"{seen.prompt} {describe_batch.extract_text(seen.image_bytes)}"
