"""A run folder from someone else gets nothing of its receiver's, until the receiver agrees."""

import json
import shutil
from pathlib import Path

import pytest
from markets import made_once, run_spec, walk, write_prices, write_spec

import freight as package
from freight.core.store.saved_states import load_state, save_state

PRIVATE, DAY = "Only for the desk", "2020-10-06"


@made_once
def sent():
    """A project, in sent/, whose run has a commentary."""
    Path("sent").mkdir()
    write_prices(walk()[:190], "sent/prices.csv")
    Path("sent/view.md").write_text("Capes look firm")
    package.run(
        write_spec({"forecaster": "naive"}, name="sent/spec.yaml", report={"commentary": "view.md"}), "sent/out"
    )
    write_prices(walk(), "sent/prices.csv")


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


@pytest.mark.parametrize("has_been_run", [False, True])
def test_a_manifest_cannot_pass_the_receivers_spec_off_as_the_runs(received, has_been_run):
    write_prices(walk(seed=1), "desk/prices.csv")
    spec = write_spec({"forecaster": "naive"}, name="desk/spec.yaml", report={"commentary": "inbox/private.md"})
    forge(received, source="../../spec.yaml")
    if has_been_run:
        package.run(spec, "desk/mine")
        forge(received, path="../../../prices.csv")
    with pytest.raises(package.InputError, match=r"(?s)private\.md.*desk/spec\.yaml"):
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


def test_a_project_that_has_moved_runs_with_its_data_and_its_commentary():
    sent()
    prices = Path("sent/prices.csv").read_text().splitlines()
    Path("sent/prices.csv").write_text("\n".join([prices[0], *prices[:0:-1]]))
    assert package.load("sent/out").forecast(DAY).exit_code == 0
    assert holds("sent/out/live", "Capes look firm")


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
