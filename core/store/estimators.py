"""A scikit-learn estimator as a skops archive, which holds no pickle. The same fit always gives the same bytes."""

import io
import json
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

SCHEMA = "schema.json"  # skops' description of the objects, which names the archive's other files

# skops trusts scikit-learn's estimators and NumPy's arrays. These are the other parts that the estimators are made of.
TRUSTED_PARTS = re.compile(
    r"""numpy\.dtype | sklearn\.(
        tree\._tree\.Tree
        | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | neighbors\.(_kd_tree\.KDTree | _ball_tree\.BallTree)
        | metrics\._dist_metrics\.(Euclidean | Manhattan | Chebyshev | Minkowski)Distance64
        | neural_network\._stochastic_optimizers\.(Adam | SGD)Optimizer
        | _loss\.loss\.HalfTweedieLoss(Identity)?
        | gaussian_process\.kernels\.(
            Sum | Product | ConstantKernel | WhiteKernel | RBF | Matern
            | RationalQuadratic | ExpSineSquared | DotProduct
        )
    )""",
    re.VERBOSE,
)
QUERY_COUNTS = slice(7, 11)  # in the state of a tree of neighbours, which counts the work of its queries


class OtherReleaseError(ValueError):
    """The archive is whole, but scikit-learn promises nothing across its releases."""


def is_estimator(value: Any) -> bool:
    """Without importing scikit-learn: whoever made an estimator has done that."""
    base = sys.modules.get("sklearn.base")
    return base is not None and isinstance(value, base.BaseEstimator)


def archive_of(estimator: Any) -> bytes:
    """Raises TypeError if the estimator could not be loaded again."""
    import skops.io

    name = type(estimator).__name__
    try:
        archive = _repeatable(skops.io.dumps(estimator))
        _trusted_parts(archive)
    except (TypeError, ValueError, RecursionError) as error:
        raise TypeError(f"the estimator {name} cannot be saved: {error}") from error
    return archive


def estimator_in(archive: bytes) -> Any:
    """Raises ValueError if the archive is damaged, or holds any type or function that is not trusted."""
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        trusted = _trusted_parts(archive)
        _check_contents(archive)
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            estimator = skops.io.loads(archive, trusted=trusted)
    except (BadZipFile, AttributeError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"an estimator cannot be read: {error!r}") from error
    if not is_estimator(estimator):
        raise ValueError(f"it holds a {type(estimator).__name__} in place of an estimator")
    return estimator


def _trusted_parts(archive: bytes) -> list[str]:
    """The types in the archive that skops does not trust by itself. It finds them without importing any."""
    import skops.io

    parts: list[str] = skops.io.get_untrusted_types(data=archive)
    if refused := [name for name in parts if not TRUSTED_PARTS.fullmatch(name)]:
        raise ValueError(f"it holds {', '.join(refused)}, and only scikit-learn's own estimators are ever loaded")
    return parts


def _check_contents(archive: bytes) -> None:
    """Refuses what scikit-learn would take on trust: another release's attributes, and a tree that points outside."""
    import sklearn

    with ZipFile(io.BytesIO(archive)) as files:
        nodes = list(_nodes(json.loads(files.read(SCHEMA))))
        for version in _attributes(nodes, "_sklearn_version"):
            if version.split(".")[:2] != sklearn.__version__.split(".")[:2]:
                raise OtherReleaseError(
                    f"was fitted with scikit-learn {version}, but {sklearn.__version__} is installed."
                )
        features = max(_attributes(nodes, "n_features_in_"), default=0)
        for name in (name for name in files.namelist() if name != SCHEMA):
            if (array := _table_in(files.read(name))) is not None and not _stays_inside(array, features):
                raise ValueError("a tree in it points to a node or a feature that does not exist")


def _stays_inside(table: Any, features: int) -> bool:
    """Whether each split of a tree reads one of the features, and leads to two later rows. Other tables pass."""
    if "left_child" in table.dtype.names:
        splits, columns = table["left_child"] != -1, ("left_child", "right_child", "feature")
    elif "feature_idx" in table.dtype.names:
        splits, columns = table["is_leaf"] == 0, ("left", "right", "feature_idx")
    else:
        return True
    left, right, feature = (table[column][splits] for column in columns)
    children = np.array([left, right])
    forward = (children > np.flatnonzero(splits)) & (children < len(table))
    return bool(len(table) and forward.all() and ((feature >= 0) & (feature < features)).all())


def _repeatable(archive: bytes) -> bytes:
    """The archive without what differs between two equal fits: times, addresses in memory and the order of sets."""
    ids: dict[int, int] = {}
    names: dict[str, str] = {}
    with ZipFile(io.BytesIO(archive)) as given:
        schema = json.loads(given.read(SCHEMA))
        for node in _nodes(schema):
            if node["__loader__"] == "SetNode":
                node["content"].sort(key=lambda item: str(item.get("content")))
            if node["__loader__"] == "ObjectNode" and node["__class__"] in ("KDTree", "BallTree"):
                for count in node["content"]["content"][QUERY_COUNTS]:
                    count["content"] = "0"
            if node["__loader__"] == "DictNode" and "_stop_words_id" in node["content"]:  # a text vectorizer's address
                node["content"]["_stop_words_id"]["content"] = "0"
            # Equal ids mark one object. Whether two equal numbers or texts are one object is a matter of chance.
            if node["__loader__"] in ("JsonNode", "TupleNode") or node["__class__"] in np.sctypeDict:
                node.pop("__id__", None)
            if "__id__" in node:
                node["__id__"] = ids.setdefault(node["__id__"], len(ids) + 1)
            if "file" in node:
                node["file"] = names.setdefault(node["file"], str(len(names)))
        contents = {new: _without_padding(given.read(old)) for old, new in names.items()}
    with ZipFile(result := io.BytesIO(), "w") as files:
        for name, content in {SCHEMA: json.dumps(schema).encode(), **contents}.items():
            files.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)
    return result.getvalue()


def _without_padding(content: bytes) -> bytes:
    """Between the fields of a tree's nodes lies whatever was in memory before."""
    if (table := _table_in(content)) is None:
        return content
    clean = np.zeros(table.shape, table.dtype)
    for field in table.dtype.names:
        clean[field] = table[field]
    header = content[: len(content) - table.nbytes]
    return header + clean.view(np.uint8).tobytes()


def _table_in(content: bytes) -> Any:
    """The array in a file of the archive, if it has named fields."""
    if not content.startswith(np.lib.format.MAGIC_PREFIX):
        return None
    array = np.load(io.BytesIO(content), allow_pickle=False)
    return array if array.dtype.names and array.ndim == 1 else None


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    """Every object that the schema describes, each before its parts."""
    if isinstance(value, dict) and isinstance(value.get("__loader__"), str):
        yield value
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            yield from _nodes(item)


def _attributes(nodes: list[dict[str, Any]], name: str) -> list[Any]:
    """The values of a plain attribute, in every object that has it."""
    found = (node["content"].get(name) for node in nodes if node["__loader__"] == "DictNode")
    return [json.loads(value["content"]) for value in found if value and value["__loader__"] == "JsonNode"]
