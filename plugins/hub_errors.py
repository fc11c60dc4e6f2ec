"""Finds out why a Hugging Face model did not load. The library's own message often names another cause."""

from pathlib import Path
from pickle import UnpicklingError

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url
from safetensors import SafetensorError
from transformers.utils.import_utils import is_protobuf_available, is_sentencepiece_available


def explain(model: str, error: Exception, without_hub: str) -> str:
    """The cause and its remedy. `without_hub` says what else to do if the hub cannot be reached."""
    said = " ".join(str(error).split())
    clue = said.replace(model, "").lower()
    if "trust_remote_code" in clue:
        return f'The model "{model}" needs code of its own, and freight runs no downloaded code. Choose another model.'
    # Without either package, transformers tries to read the vocabulary with tiktoken, and asks for that instead.
    readers = {"sentencepiece": is_sentencepiece_available(), "protobuf": is_protobuf_available()}
    missing = [name for name, installed in readers.items() if not installed]
    if missing and any(name in clue for name in (*readers, "tiktoken")):
        return (
            f'The tokenizer of "{model}" cannot be read without {" and ".join(missing)}. '
            f"Run `pip install {' '.join(missing)}`."
        )
    if isinstance(error, ImportError):
        return f'The model "{model}" needs a package that is not installed: {said}'
    if isinstance(error, UnpicklingError | SafetensorError):
        return (
            f'The weights of "{model}" are damaged, or hold something other than numbers. '
            "Download or save them again, or choose another model."
        )
    if isinstance(error, OSError) and (problem := access_problem(model, without_hub)):
        return problem
    if "model.safetensors" in clue:
        return (
            f'The model "{model}" has no weights for PyTorch: neither model.safetensors nor pytorch_model.bin. '
            "Choose a model that has one of them."
        )
    return f'The model "{model}" could not be loaded: {said}'


def access_problem(model: str, without_hub: str) -> str | None:
    """Why the hub does not hand out this model's files, if it does not.

    The hub is asked afresh, because transformers reports a file that it could not fetch as one that does not exist.
    """
    if Path(model).is_dir():
        return None
    try:
        get_hf_file_metadata(hf_hub_url(model, "config.json"))
    except errors.GatedRepoError:
        return f'The model "{model}" is gated. Ask for access on its Hugging Face page, then run `hf auth login`.'
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        return (
            f'"{model}" is neither a folder nor a model on Hugging Face. '
            "Check the name, or run `hf auth login` if the model is private."
        )
    except errors.EntryNotFoundError:
        return f'The model "{model}" has no config.json, so transformers cannot load it. Choose another model.'
    except errors.OfflineModeIsEnabled:
        cause = "HF_HUB_OFFLINE is set, and its files are not all in the cache"
    except errors.HfHubHTTPError as error:
        cause = f"Hugging Face answered with the status {error.response.status_code}"
    except Exception as error:  # The network errors are those of whichever HTTP library the hub's client uses.
        cause = f"Hugging Face cannot be reached ({type(error).__name__}). Check the network"
    else:
        return None
    return f'The model "{model}" could not be downloaded: {cause}. {without_hub}'
