import io
import json
import os
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from freight.core import InputError
from freight.core.store import cache
from freight.core.store.estimators import archive_of
from freight.core.store.saved_states import load_state, save_state
from freight.core.store.state import as_saved

PATH = Path("model/model.json")
X = np.random.default_rng(0).normal(size=(60, 3))
Y = X[:, 0] * X[:, 1]
MAKERS = {
    "pipeline": lambda: make_pipeline(StandardScaler(), Ridge()),
    "forest": lambda: RandomForestRegressor(3, random_state=0),
    "boosting": lambda: HistGradientBoostingRegressor(max_iter=3, random_state=0),
    "neighbours": KNeighborsRegressor,
}


def forge(archive):
    """Saves a state that holds these bytes as an estimator, with a checksum to match."""
    save_state(PATH, {"model": {"$estimator": np.frombuffer(archive, np.uint8)}}, 2)


def edited(estimator, edit):
    """Its archive, with `edit(name, content)` in each file's place."""
    with ZipFile(io.BytesIO(archive_of(estimator))) as given, ZipFile(result := io.BytesIO(), "w") as files:
        for name in given.namelist():
            files.writestr(name, edit(name, given.read(name)))
    return result.getvalue()


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_an_estimator_in_a_state_predicts_the_same_from_disk_and_from_the_cache(make):
    state = {"models": [make().fit(X, Y)]}
    save_state(PATH, state, 2)
    cache.store(cache.entry("scorers", 1), state)
    for loaded in (load_state(PATH)[0], cache.load(cache.entry("scorers", 1))):
        np.testing.assert_array_equal(loaded["models"][0].predict(X), state["models"][0].predict(X))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_equal_fits_have_one_digest_even_after_use_and_another_fit_has_another(make):
    first, second, other = (as_saved({"model": make().fit(X, wanted)}) for wanted in (Y, Y, -Y))
    second["model"].predict(X)
    assert cache.digest(first) == cache.digest(second) != cache.digest(other)


def test_the_memory_between_the_fields_of_a_trees_nodes_does_not_count():
    clean, dirty = (DecisionTreeRegressor(random_state=0).fit(X, Y) for _ in range(2))
    nodes = dirty.tree_.__getstate__()["nodes"]
    nodes.view(np.uint8).reshape(len(nodes), -1)[:, -1] = 255
    assert archive_of(clean) == archive_of(dirty)


def test_the_address_of_a_vectorizers_stop_words_does_not_count():
    first, second = (TfidfVectorizer(stop_words=["the"]).fit(["the rates rise"]) for _ in range(2))
    assert archive_of(first) == archive_of(second)


class Mine(Ridge):
    pass


@pytest.mark.parametrize(("estimator", "named"), [(Mine(), "Mine"), (FunctionTransformer(edited), "edited")])
def test_a_class_or_function_from_elsewhere_is_refused_by_name_when_saved(estimator, named):
    with pytest.raises(TypeError, match=f"cannot be saved: it holds .*{named}"):
        as_saved({"model": estimator})


def test_a_forged_archive_runs_no_function():
    call = {"__class__": "mkdir", "__module__": "os", "__loader__": "ConstructorFromReduceNode"}
    with ZipFile(io.BytesIO(skops.io.dumps(("made",)))) as files:
        arguments = json.loads(files.read("schema.json"))
    schema = json.dumps(call | {"content": arguments, "protocol": arguments["protocol"]})
    forge(archive := edited(Ridge(), lambda *_: schema))
    with pytest.raises(InputError, match=r"damaged .*os\.mkdir"):
        load_state(PATH)
    assert not Path("made").exists()
    skops.io.loads(archive, trusted=["os.mkdir"])  # So the archive would have worked.
    assert Path("made").exists()


@pytest.mark.parametrize(
    "archive",
    [lambda: skops.io.dumps(FunctionTransformer(os.getcwd)), lambda: skops.io.dumps([1]), lambda: b"no archive"],
    ids=["function", "list", "bytes"],
)
def test_anything_but_a_plain_estimator_is_called_damaged(archive):
    forge(archive())
    with pytest.raises(InputError, match="damaged"):
        load_state(PATH)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [("forest", "left_child", 10**6), ("forest", "right_child", 0), ("forest", "feature", 3), ("boosting", "left", 99)],
)
def test_a_tree_that_points_outside_itself_is_refused(name, field, value):
    def edit(file, content):
        if file == "schema.json" or field not in ((array := np.load(io.BytesIO(content))).dtype.names or ()):
            return content
        array[field][0] = value
        np.save(changed := io.BytesIO(), array)
        return changed.getvalue()

    forge(edited(MAKERS[name]().fit(X, Y), edit))
    with pytest.raises(InputError, match="does not exist"):
        load_state(PATH)


def test_an_estimator_from_another_release_of_scikit_learn_is_refused(monkeypatch):
    save_state(PATH, {"model": Ridge().fit(X, Y)}, 2)
    monkeypatch.setattr("sklearn.__version__", "99.0.0")
    with pytest.raises(
        InputError, match=r"fitted with scikit-learn .* 99\.0\.0 is installed.*Install that release, or run"
    ):
        load_state(PATH)
