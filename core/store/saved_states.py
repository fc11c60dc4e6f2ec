"""A state as two files, JSON and safetensors, with a format version and a checksum."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from freight.core.contract.errors import InputError
from freight.core.contract.views import State
from freight.core.store.cache import digest
from freight.core.store.estimators import OtherReleaseError
from freight.core.store.folder import current
from freight.core.store.state import opened, put_together, take_apart


def save_state(path: Path, state: State, version: int) -> None:
    outline, arrays = take_apart(state)
    path.parent.mkdir(exist_ok=True)
    checksum = digest(put_together(outline, arrays))  # which is the state's, and archives no estimator again
    path.write_text(json.dumps({"format": version, "digest": checksum, "state": outline}), "utf-8")
    path.with_suffix(".safetensors").write_bytes(save(arrays))  # The library's save_file ignores the umask.


def load_state(path: Path) -> tuple[State, int]:
    """The state, and the version of its format."""
    with _reading(path) as saved:
        tensors = current(path.with_suffix(".safetensors"))
        tensors.open("rb").close()  # The library calls every file that it cannot open missing.
        state: State = put_together(saved["state"], load_file(tensors))
        if digest(state) != saved["digest"]:
            raise ValueError("its content has changed since it was saved")
        return opened(state), int(saved["format"])


def load_outline(path: Path) -> State:
    """The state without its arrays, and unchecked."""
    with _reading(path) as saved:
        return dict(saved["state"])


@contextmanager
def _reading(path: Path) -> Iterator[State]:
    try:
        if not current(path).is_file():
            raise InputError(f"{path.parents[1]} holds no saved {path.stem}. Name the folder of a run that made one.")
        yield json.loads(current(path).read_bytes())
    except PermissionError as error:
        raise InputError(
            f"This account has no permission to read {error.filename}. Ask its owner to allow it, "
            f"such as with: chmod -R g+rX {path.parents[1]}"
        ) from error
    except OtherReleaseError as error:
        raise InputError(
            f"The {path.stem} in {path.parent} {error} Install that release, or run its spec again."
        ) from error
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"The {path.stem} in {path.parent} is damaged ({error}). Run its spec again.")
