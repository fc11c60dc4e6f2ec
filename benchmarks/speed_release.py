"""The desk benchmark beside the last release, which is unpacked from git and runs on the same libraries."""

import compileall
import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from common import ONE_THREAD, ROOT, forget, measured, show

RELEASE = "aa6176c"
# Another freight could come first on the path, and would then be measured against itself.
PROGRAM = """
import os, freight
assert freight.__file__.startswith(os.environ["PYTHONPATH"])
from freight.cli.app import app
app()
"""


def desk() -> None:
    """Both run the release's own examples/desk.yaml on one thread."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        release, today = Path(folder, "release"), Path(folder, "today")
        files.extractall(release / "freight", filter="data")
        compileall.compile_dir(release, quiet=1)
        today.mkdir()
        (today / "freight").symlink_to(ROOT)

        def seconds(home: Path) -> float:
            forget()
            run = ["run", release / "freight/examples/desk.yaml", "--jobs", 1, "--out", home / "run"]
            return measured(sys.executable, "-Pc", PROGRAM, *run, PYTHONPATH=str(home), **ONE_THREAD).processor

        then, now = seconds(release), seconds(today)
    show(
        "The desk benchmark, in processor seconds",
        [RELEASE, "now", "ratio"],
        [[f"{then:.1f}", f"{now:.1f}", f"{now / then:.2f}"]],
    )
