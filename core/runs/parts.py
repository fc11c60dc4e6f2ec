"""The saved model: JSON and safetensors, with a format version. Plugins are named as a spec names them."""

import json
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from freight.core.contract.errors import InputError
from freight.core.contract.events import notice
from freight.core.contract.registry import create
from freight.core.contract.stages import Scorer
from freight.core.contract.views import State
from freight.core.engine.text.trained import TrainedScorer
from freight.core.store.cache import digest
from freight.core.store.state import put_together, take_apart

FORMAT = 1


def save_part(run: Path, name: str, state: State) -> None:
    outline, arrays = take_apart(state)
    path = run / "model" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"format": FORMAT, "digest": digest(state), "state": outline}), "utf-8")
    path.with_suffix(".safetensors").write_bytes(save(arrays))  # The library's save_file ignores the umask.


def check_format(path: Path, found: int) -> None:
    if found > FORMAT:
        raise InputError(f"{path} has format {found}, from a newer freight; this one reads up to {FORMAT}. Upgrade it.")


def load_part(run: Path, name: str) -> State:
    path = run / "model" / f"{name}.json"
    try:
        if not path.is_file():
            raise InputError(f"{run} holds no saved {name}. Name the folder of a run that made one.")
        saved = json.loads(path.read_bytes())
        check_format(path, saved["format"])
        tensors = path.with_suffix(".safetensors")
        tensors.open("rb").close()  # The library calls every file that it cannot open missing.
        state: State = put_together(saved["state"], load_file(tensors))
        if digest(state) != saved["digest"]:
            raise ValueError("its content has changed since it was saved")
    except PermissionError as error:
        raise InputError(
            f"This account has no permission to read {error.filename}. Ask its owner to allow it, "
            f"such as with: chmod -R g+rX {run}"
        ) from error
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The {name} in {path.parent} is damaged ({error}). Run its spec again.") from error
    return state


def _revision(scorer: Scorer) -> str:
    return "" if scorer.learns else scorer.revision()


def save_scorer(run: Path, trained: TrainedScorer) -> None:
    save_part(
        run,
        "scorer",
        vars(trained) | {"scorer": trained.scorer.model_dump(mode="json"), "revision": _revision(trained.scorer)},
    )


def load_scorer(run: Path) -> TrainedScorer:
    saved = load_part(run, "scorer")
    try:
        scorer = create(Scorer, saved["scorer"], {"saved": True})
    except ValueError as error:
        raise InputError(f"The scorer saved in {run} cannot be used here: {error}") from error
    if _revision(scorer) != saved["revision"]:
        notice(f'What the scorer "{scorer.use}" stands on has changed since it was saved, so its scores may have too.')
    return TrainedScorer(scorer, saved["state"], saved["last_label"], tuple(saved["undated"]), tuple(saved["cleaning"]))
