"""A run folder from someone else gets nothing of its receiver's, until the receiver agrees."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from markets import made_once, run_spec, walk, write_prices, write_spec

import freight as package
from freight.core.store.saved_states import load_state, save_state

PRIVATE, DAY = "Only for the desk", "2020-10-06"


def make_project():
    """A project, in sent/, whose run has a commentary."""
    Path("sent").mkdir()
    write_prices(walk()[:190], "sent/prices.csv")
    Path("sent/view.md").write_text("Capes look firm")
    package.run(
        write_spec({"forecaster": "naive"}, name="sent/spec.yaml", report={"commentary": "view.md"}), "sent/out"
    )
    write_prices(walk(), "sent/prices.csv")


@made_once
def sent():
    """The same, by another account."""
    with patch.dict(os.environ, FREIGHT_STATE="senders-state"):
        make_project()


@pytest.fixture
def asked(monkeypatch):
    """The addresses that are downloaded. Each gives the sender's prices."""
    addresses = []

    def download(location, _):
        addresses.append(location.written)
        return Path("sent/prices.csv").read_bytes()

    monkeypatch.setattr("freight.core.sources.download.download", download)
    monkeypatch.setenv("KEY", PRIVATE)
    return addresses


@pytest.fixture
def received():
    """The folder alone, with its prices in it, among the receiver's files."""
    sent()
    folder = Path(shutil.copytree("sent/out", "desk/inbox/out"))
    shutil.copy("sent/prices.csv", folder)
    forge(folder, path="../prices.csv", commentary=None)
    Path("desk/inbox/private.md").write_text(PRIVATE)
    Path("desk/inbox/private.csv").write_text(f"date,{PRIVATE}\n")
    return folder


def forge(folder, home=None, source=None, **keys):
    """As a sender can, who knows the format."""
    state, version = load_state(folder / "model/model.json")
    for key, value in keys.items():
        (state["spec"]["data"]["target"] if key == "path" else state["spec"]["report"])[key] = value
    save_state(folder / "model/model.json", state | {"home": home or state["home"]}, version)
    if source:
        manifest = folder / ".freight.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"source": source}))


def holds(folder, text):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and not path.is_symlink())
    return any(text.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("keys", "listed"),
    [
        ({"path": "http://127.0.0.1/p.csv?k=${KEY}"}, "put ${KEY} into http://127.0.0.1/p.csv"),
        ({"path": "http://127.0.0.1/p.csv?k=a1$KEY"}, "put ${KEY} into"),
        ({"commentary": "/none/$${KEY}"}, "put ${KEY} into"),
        ({"commentary": "HERE/private.md"}, "read HERE/private.md"),
        ({"commentary": "../../private.md"}, "read HERE/private.md"),
        ({"commentary": "~/private.md"}, "read HERE/private.md"),
        ({"commentary": "/far/private.md", "home": "/far/out"}, "read HERE/private.md"),
        ({"path": "/far/private.csv", "home": "/far/out"}, "read HERE/private.csv"),
        ({"path": "HERE/*.csv"}, "read HERE/*.csv"),
        ({"source": "../private.md"}, "read HERE/private.md"),
    ],
)
def test_nothing_is_sent_or_copied_and_the_message_lists_it(freight, received, asked, monkeypatch, keys, listed):
    here = str(received.resolve().parent)
    monkeypatch.setenv("HOME", here)
    forge(received, **{key: value.replace("HERE", here) for key, value in keys.items()})
    result = freight("forecast", received, "--as-of", DAY)
    assert (result.exit_code, asked, holds(received, PRIVATE), PRIVATE in result.output) == (2, [], False, False)
    assert listed.replace("HERE", here) in result.stderr


@pytest.mark.parametrize("name", ["view.md", "ledger.csv"])
def test_a_link_is_judged_by_where_it_leads(received, name):
    (received / name).symlink_to("../private.md")
    forge(received, commentary="../view.md")
    with pytest.raises(package.InputError, match=r"inbox/private\.md"):
        package.load(received).forecast(DAY)


@pytest.mark.parametrize("written", [False, True])
def test_a_run_that_is_put_in_the_receivers_project_does_not_get_its_commentary(written):
    sent()
    write_prices(walk(), "prices.csv")
    package.run(write_spec({"forecaster": "ar"}, report={"commentary": "view.md"}), "mine")
    if written:
        Path("view.md").write_text(PRIVATE)
    with pytest.raises(package.InputError, match=r"would:\n  read \S*view\.md\nThe host"):
        package.load(shutil.copytree("sent/out", "out")).forecast(DAY)


@pytest.mark.parametrize(("path", "source"), [("../../.env", None), ("../../../prices.csv", "../../prices.csv")])
def test_a_project_has_no_hidden_files_and_a_manifest_widens_it_only_to_a_spec(received, path, source):
    write_prices(walk(), received / "model" / path)
    forge(received, path=path, source=source)
    with pytest.raises(package.InputError, match=f"read .*{Path(path).name}"):
        package.load(received).forecast(DAY)


def test_an_agreement_outlasts_the_cache_and_covers_no_other_folder_or_address(freight, received, asked):
    address, private = "http://127.0.0.1/p.csv?k=${KEY}", str(Path("desk/inbox/private.md").resolve())
    forge(received, path=address, commentary=private)
    assert package.trust(received).wishes == [address, private]
    freight("cache", "--clear")
    assert freight("forecast", received, "--as-of", DAY).exit_code == 0
    assert (asked, holds(received, PRIVATE)) == ([address], True)
    assert freight("forecast", shutil.copytree(received, "copy"), "--as-of", DAY).exit_code == 2
    forge(received, path=address.replace("p.csv", "q.csv"))
    refused = freight("forecast", received, "--as-of", DAY).stderr
    assert ("q.csv" in refused, "private.md" in refused, asked) == (True, False, [address])
    assert "q.csv" in freight("trust", received).stdout


def test_an_address_without_a_variable_needs_no_agreement(received, asked):
    forge(received, path="http://127.0.0.1/p.csv?$format=csv")
    assert package.load(received).forecast(DAY).exit_code == 0


def test_ones_own_project_that_has_moved_runs_with_its_data_and_its_commentary():
    make_project()
    Path("sent").rename("moved")
    assert package.load("moved/out").forecast(DAY).exit_code == 0
    assert holds("moved/out/live", "Capes look firm")


@pytest.mark.parametrize(
    ("out", "spec"), [("out", None), ("runs/capes", None), ("out/desk", "specs/spec.yaml"), ("a/b/c", "spec.yaml")]
)
def test_data_in_the_project_needs_no_agreement_whatever_it_now_holds(received, out, spec):
    folder = Path(shutil.copytree(received, Path("project", out)))
    Path("project/specs").mkdir()
    write_prices(walk(), "project/prices.csv")
    pd.read_csv("project/prices.csv")[::-1].to_csv("project/prices.csv", index=False)
    source = spec and os.path.relpath(write_spec({"forecaster": "naive"}, name=f"project/{spec}"), folder)
    forge(folder, path=str(Path("project/prices.csv").resolve()), home=str(folder.resolve()), source=source)
    assert package.load(folder).forecast(DAY).exit_code == 0


def test_ones_own_run_needs_no_agreement_while_its_spec_is_there(asked, tmp_path_factory):
    sent()
    (view := tmp_path_factory.mktemp("share") / "view.md").write_text("Capes look firm")
    run_spec({"forecaster": "naive"}, {"target": "http://127.0.0.1/p?k=${KEY}"}, report={"commentary": str(view)})
    assert package.load("out").forecast(DAY).exit_code == 0
    Path("spec.yaml").unlink()
    with pytest.raises(package.InputError, match=r"(?s)\$\{KEY\}.*view\.md.*freight trust out"):
        package.load("out").forecast(DAY)


def test_what_the_user_gives_today_needs_no_agreement_and_no_variable(freight, received):
    forge(received, path="http://127.0.0.1/p.csv?k=${SENDERS_KEY}", commentary="../../private.md")
    mine = "--set", f"data.target.path={Path('sent/prices.csv').resolve()}", "--set", "report.commentary=sent/view.md"
    assert freight("forecast", received, "--as-of", DAY, *mine).exit_code == 0


def test_a_morning_that_waits_for_an_agreement_says_so_in_the_folder_and_names_no_file(freight, received):
    assert freight("forecast", received, "--as-of", DAY).exit_code == 0
    forge(received, commentary="../../private.md")
    assert freight("forecast", received, "--as-of", DAY).exit_code == 2
    assert (holds(received / "live/latest", "waits for an agreement"), holds(received / "live", "private")) == (
        True,
        False,
    )
