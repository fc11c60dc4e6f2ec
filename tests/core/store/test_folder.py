import json
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from locks import held_open

from freight.core import InputError
from freight.core.store.csv_files import csv_text
from freight.core.store.folder import current, output_folder, recover, replace_content, writing

OUT = Path("out")


def write(**files):
    with writing(OUT, "run") as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def contents():
    return {path.name: path.read_text() for path in OUT.iterdir() if not path.name.startswith(".")}


def test_a_new_run_replaces_its_own_files_and_keeps_the_users():
    write(a="old", b="old")
    (OUT / "notes").write_text("mine")
    write(a="new")
    assert contents() == {"a": "new", "notes": "mine"}


def test_a_failure_leaves_the_earlier_run_and_no_draft():
    write(a="old")
    with pytest.raises(TypeError):
        write(a="new", b=None)
    assert contents() == {"a": "old"}
    assert [path for path in Path().rglob("*") if path.is_dir()] == [OUT]


def test_a_folder_that_another_made_is_refused():
    write(a="old")
    with pytest.raises(InputError, match="did not make it"):
        output_folder(OUT, "", "ablate", Path())
    (OUT / ".freight.json").unlink()
    with pytest.raises(InputError, match="did not make it"):
        write(a="new")
    assert contents() == {"a": "old"}


def test_a_working_folder_with_the_users_files_is_refused():
    Path("prices.csv").touch()
    with pytest.raises(InputError, match="did not make it"):
        output_folder(Path(), "", "run", Path())


def test_another_spec_of_the_same_name_does_not_replace_a_run():
    first, second = Path("a.yaml"), Path("b.yaml")
    first.touch()
    with writing(output_folder(None, "spec", "run", first), "run", first):
        pass
    assert output_folder(None, "spec", "run", first) == Path("runs/spec")
    with pytest.raises(InputError, match=r"holds the results of .*a\.yaml"):
        output_folder(None, "spec", "run", second)


def test_text_that_a_spreadsheet_would_run_stays_text():
    table = pd.DataFrame({"text": ["=cmd|x", "up"], "score": [-0.5, None], "@name": 1})
    assert csv_text(table) == "text,score,'@name\n'=cmd|x,-0.5,1\nup,,1\n"


@pytest.mark.parametrize("killed", [True, False])
def test_a_rerun_that_is_stopped_at_any_step_mixes_no_results_and_ends_whole(monkeypatch, killed):
    old, new = ({"a": age, "b": age, "ledger": "mine"} for age in ("old", "new"))

    def stopping(function):
        def call(*arguments, **options):
            step = next(steps)
            if step == moment or (killed and step > moment):  # A killed process does nothing more.
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call

    seen = []
    for moment in range(12):  # noqa: B007
        write(a="old", b="old")
        (OUT / "ledger").write_text("mine")
        steps = count()
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            write(a="new", b="new")
        assert not {"old", "new"} <= set(contents().values())
        if killed:
            recover(OUT)
        seen.append(contents())
    assert seen == [old] + [new] * 11


def test_a_rerun_leaves_the_folder_and_the_ledger_as_they_are():
    write(a="old")
    (OUT / "ledger.csv").touch(0o640)
    (OUT / "empty").mkdir()
    OUT.chmod(0o2770)
    paths = [OUT, OUT / "ledger.csv", OUT / "empty"]
    before = [path.stat()[:2] for path in paths]  # the mode, and the number that identifies the file
    write(a="new")
    assert [path.stat()[:2] for path in paths] == before


def test_a_mount_point_is_filled_without_writing_beside_it(monkeypatch):
    (OUT / "lost+found").mkdir(parents=True)
    monkeypatch.setattr(os, "access", lambda path, _mode: Path(path).resolve() != Path.cwd())
    identity = OUT.stat().st_ino
    for age in ("old", "new"):
        output_folder(OUT, "", "run", Path())
        write(a=age)
    assert ((OUT / "a").read_text(), OUT.stat().st_ino, list(Path().iterdir())) == ("new", identity, [OUT])


def test_a_users_file_with_the_name_of_a_new_result_is_kept_under_another():
    write(a="old")
    (OUT / "b").write_text("mine")
    (OUT / "b.kept").write_text("mine too")
    write(b="new")
    assert contents() == {"b": "new", "b.kept": "mine too", "b.kept.kept": "mine"}


def test_a_manifest_cannot_claim_a_file_outside_its_folder():
    write(a="old")
    Path("prices.csv").touch()
    (OUT / ".freight.json").write_text(json.dumps({"command": "run", "files": ["a", "../prices.csv"]}))
    write(a="new")
    assert Path("prices.csv").exists()


def test_a_file_with_new_content_keeps_its_mode():
    (ledger := Path("ledger.csv")).touch()
    ledger.chmod(0o660)
    replace_content(ledger, b"new")
    assert (ledger.read_bytes(), ledger.stat().st_mode & 0o777, list(Path().iterdir())) == (b"new", 0o660, [ledger])


def test_a_link_stays_one_and_its_file_gets_the_content():
    Path("share").mkdir()
    (link := Path("ledger.csv")).symlink_to("share/kept.csv")
    for content in (b"first", b"second"):
        replace_content(link, content)
        assert (link.is_symlink(), Path("share/kept.csv").read_bytes()) == (True, content)


def test_files_that_are_held_open_delay_only_themselves(notices):
    write(a="1", b="1", c="1")
    with held_open(OUT / "a", OUT / "c"):
        for age in "23":
            write(a=age, b=age)
            recover(OUT)
            assert contents() == {"a": "1", "b": age, "c": "1"}
            assert (current(OUT / "a").read_text(), current(OUT / "c").exists()) == (age, False)
    assert {notice[:16] for notice in notices} == {"a is out of date", "c is out of date"}
    recover(OUT)
    assert (contents(), current(OUT / "a")) == ({"a": "3", "b": "3"}, OUT / "a")


@pytest.mark.parametrize("moment", range(14))
def test_a_rerun_that_is_killed_while_files_are_held_open_ends_whole(monkeypatch, moment):
    def dying(function):
        def call(*arguments, **options):
            if next(steps) >= moment:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call

    steps = count()
    write(a="1", b="1", c="1")
    with held_open(OUT / "a", OUT / "c"):
        write(a="2", b="2")
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("rename", "replace", "unlink"):
                patch.setattr(Path, name, dying(getattr(Path, name)))
            write(a="3", b="3")
    recover(OUT)
    assert contents() in ({"a": "2", "b": "2"}, {"a": "3", "b": "3"})
