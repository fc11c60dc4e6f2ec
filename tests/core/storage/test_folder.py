from pathlib import Path

import pandas as pd
import pytest

from freight.core import InputError
from freight.core.storage.csv_files import csv_text
from freight.core.storage.folder import output_folder, writing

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
    assert [path for path in Path().iterdir() if path.is_dir()] == [OUT]


def test_a_folder_that_another_made_is_refused():
    write(a="old")
    with pytest.raises(InputError, match="did not make it"):
        output_folder(OUT, "", "ablate", Path())
    (OUT / ".freight.json").unlink()
    with pytest.raises(InputError, match="did not make it"):
        write(a="new")
    assert contents() == {"a": "old"}


def test_the_working_folder_is_refused():
    with pytest.raises(InputError, match="you are in it"):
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


def test_a_folder_comes_back_after_a_kill_between_its_two_renames():
    write(a="old")
    OUT.rename(".out.previous")
    output_folder(OUT, "", "run", Path())
    assert contents() == {"a": "old"}
