"""Loads Hugging Face models, and turns their quiet failures into clear errors."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import logging
from transformers.utils.hub import cached_file

from freight.core import InputError
from freight.plugins.environment import variable_set
from freight.plugins.hub_errors import access_problem, explain

KEY = "model.scorer"
FORECASTER = "model.forecaster"
USE_A_FOLDER = "To work offline, set `model` to a folder with a saved model"
WITHOUT_HUB = {
    KEY: f"{USE_A_FOLDER}, use the scorer lexicon, train tfidf on your labels, "
    "or read scores made elsewhere with data.news.score.",
    FORECASTER: f"{USE_A_FOLDER}, or use the forecaster auto.",
}


@contextmanager
def loading(model: str, key: str = KEY) -> Iterator[None]:
    """One message if the model cannot be had, and none of the library's own reports."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        # Given only .bin weights, transformers would ask the hub to convert them, in a thread that outlives the load.
        with torch.random.fork_rng(devices=[]), variable_set("DISABLE_SAFETENSORS_CONVERSION", "1"):
            yield
    except Exception as error:
        raise InputError(explain(model, error, WITHOUT_HUB[key]), key) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def revision(model: str, key: str = KEY) -> str:
    """The commit of a model on the hub, or the hash of a folder's files."""
    if not Path(model).is_dir():
        with loading(model, key):
            return Path(str(cached_file(model, "config.json"))).parent.name
    total = hashlib.sha256()
    for path in sorted(path for path in Path(model).iterdir() if path.is_file()):
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def load_config(model: str) -> Any:
    with loading(model):
        return AutoConfig.from_pretrained(model, trust_remote_code=False)


def load_tokenizer(model: str) -> Any:
    with loading(model):
        tokenizer: Any = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(
            access_problem(model, WITHOUT_HUB[KEY])
            or f"{model} has no tokenizer files, so every word would be unknown. "
            "Save the tokenizer beside the model, with tokenizer.save_pretrained.",
            KEY,
        )
    return tokenizer


def load_model(auto: Any, model: str, dtype: torch.dtype = torch.float32, optional: str | None = None) -> Any:
    """Every weight must come from its files, but for those named `optional`."""
    with loading(model):
        network, report = auto.from_pretrained(
            model, dtype=dtype, output_loading_info=True, trust_remote_code=False, weights_only=True
        )
    missing = sorted(name for name in report["missing_keys"] if not (optional and optional in name))
    if missing:
        raise InputError(
            f'"{model}" has no trained weights for {", ".join(missing[:2])}, so its scores would be random. '
            "Name a fine-tuned classifier, or train this encoder on your labels with the scorer bert or roberta.",
            KEY,
        )
    return network
