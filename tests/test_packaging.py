import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from markets import ROOT


def test_the_wheel_holds_the_whole_source_and_nothing_else():
    shutil.copytree(
        ROOT, "tree", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs", "demo")
    )
    tree = Path("tree")
    source = [path for folder in ("core", "plugins", "cli") for path in (tree / folder).rglob("*") if path.is_file()]
    expected = {path.relative_to(tree).as_posix() for path in source} | {"__init__.py", "py.typed", "registry.yaml"}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", tree], check=True, capture_output=True
    )
    names = zipfile.ZipFile(next(Path().glob("*.whl"))).namelist()
    assert {name for name in names if ".dist-info/" not in name} == {f"freight/{name}" for name in expected}
