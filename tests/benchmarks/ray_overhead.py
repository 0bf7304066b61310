"""The Ray runner, on a cluster that it starts itself, beside the local one."""

import tempfile
from pathlib import Path

from measuring import COMMAND, HERE, measured, print_header, print_row, provider_process
from servers import private_ray
from tiny import write_tiny_images

CALLS = 5000


def main(scratch):
    one, many = write_tiny_images(scratch / "one", 1), write_tiny_images(scratch / "many", CALLS)
    print_header("Work", "Local (s)", "Ray (s)", "Ray / local", "State (MiB)")
    with provider_process(0) as (remote, _):
        for name, arguments in {
            "One call": [one, *remote],
            f"{CALLS:,} calls": [many, *remote, "--concurrency", 32],
            "OCR of 80 images": [HERE / "corpus"],
        }.items():
            seconds = []
            for runner in "local", "ray":
                output = Path(tempfile.mkdtemp(dir=scratch))
                command = [COMMAND, *arguments, "-o", output, "--runner", runner]
                seconds.append(measured(*command, **private_ray(scratch)).seconds)
            local, ray = seconds
            state = (output / "state.db").stat().st_size / 2**20
            print_row(name, f"{local:.1f}", f"{ray:.1f}", f"{ray / local:.2f}×", f"{state:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
