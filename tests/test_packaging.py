"""freight in a new environment outside the checkout. It borrows the libraries, but not freight, from this one."""

import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from markets import ROOT, call, walk, write_prices, write_spec


@pytest.fixture
def tree(scratch):
    def unwanted(folder, names):
        outputs = ("build", "runs", "demo", "demo-desk") if Path(folder) == ROOT else ()
        return shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", *outputs)(folder, names)

    return shutil.copytree(ROOT, Path("checkout/tree").resolve(), ignore=unwanted)


def install(source, tree):
    """Returns the environment's commands, once it holds the whole source and nothing else."""
    venv.create("env")
    (site,) = Path("env").glob("lib/*/site-packages")
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-compile",
        "--target",
        site,
        source,
    )
    installed = {
        path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file() and "dist-info" not in str(path)
    }
    source = {
        path.relative_to(tree).as_posix() for part in ("core", "plugins", "cli") for path in (tree / part).rglob("*.*")
    }
    assert installed - {"bin/freight"} == {
        f"freight/{name}" for name in {*source, "__init__.py", "py.typed", "registry.yaml"}
    }
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(tree)
    assert call("env/bin/python", "-c", "import freight; print(freight.__file__)").startswith(str(site.resolve()))
    return "env/bin/python", site / "bin/freight"


@pytest.mark.slow
def test_from_a_wheel_the_demo_runs_and_its_headlines_let_it_beat_both_baselines(tree):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", tree)
    said = call(*install(next(Path().glob("*.whl")), tree), "demo")
    assert "demo beats naive" in said
    u = pd.read_csv("demo/run/metrics.csv").query("step == 'mean'").set_index("model")["u"]
    assert u["demo"] < 0.95 * min(u["naive"], u["ar"])


@pytest.mark.slow
def test_from_a_git_url_a_plugin_authors_mypy_sees_the_types(tree):
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b.example", "commit", "-m", "All"],
    ):
        call("git", "-C", tree, *command)
    python, freight = install(f"git+{tree.as_uri()}", tree)
    call(python, freight, "plugins", "new", "mine", "--kind", "forecaster")
    with Path("mine/freight_mine/__init__.py").open("a") as code:
        code.write("\nreveal_type(MineForecaster.history)\n")
    assert "-> int" in call(python, "-m", "mypy", "--strict", "mine/freight_mine").replace("builtins.", "")


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("chronos", "chronos", ["plugins", "show", "chronos"]),
        ("distributed", "cluster", ["ablate", "spec.yaml", "--scheduler", "127.0.0.1:1"]),
    ],
)
def test_a_missing_extra_gives_its_install_command(freight, monkeypatch, module, extra, arguments):
    write_prices(walk())
    write_spec()
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "freight.plugins.forecasters.chronos", raising=False)
    result = freight(*arguments)
    assert result.exit_code == 2
    assert f'pip install ".[{extra}]"' in result.stderr
