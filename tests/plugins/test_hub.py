"""Loading models from a hub of the tests' own, on 127.0.0.1."""

import hashlib
import json
import os
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from markets import examples_of, walk, window_of
from safetensors.torch import load_file
from tiny import tiny_bert, tiny_chronos
from transformers.utils import is_sentencepiece_available

from freight.core import InputError
from freight.plugins.forecasters.chronos import Chronos
from freight.plugins.scorers.transformer import Transformer

TEXTS, LABELS = ["rates rise"], ["negative", "positive"]
REFUSALS = {"gated": (403, "GatedRepo"), "forbidden": (403, ""), "nothing": (404, "RepoNotFound")}


class Hub(BaseHTTPRequestHandler):
    """Serves the folder NAME as the model own/NAME."""

    def do_HEAD(self):
        name = self.path.partition("own/")[2].partition("/")[0]
        file = Path(name, self.path.rpartition("/")[2])
        status, code = REFUSALS.get(name, (200, "") if file.is_file() else (404, "EntryNotFound"))
        body = file.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        # It would keep this address for later tests. transformers 5.0 has no such variable.
        monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.utils._http.time", Mock(wraps=time, sleep=Mock()))  # between retries
        yield server
        server.shutdown()


def refusal(model):
    with pytest.raises(InputError) as caught:
        Transformer(model=model).score({}, TEXTS)
    return str(caught.value)


def as_bin(folder, **extra):
    weights = Path(folder, "model.safetensors")
    torch.save(load_file(weights) | extra, Path(folder, "pytorch_model.bin"))
    weights.unlink()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("own/nothing", "neither a folder nor a model"),
        ("not a name", "neither a folder nor a model"),
        ("own/gated", "is gated"),
        ("own/forbidden", "answered with the status 403"),
    ],
)
def test_the_hubs_refusal_is_named_and_the_network_is_not_blamed(model, cause):
    said = refusal(model)
    assert cause in said
    assert "network" not in said


def test_a_hub_that_cannot_be_reached_is_named_with_the_offline_choices(hub):
    hub.shutdown()
    hub.server_close()
    said = refusal("own/tiny")
    assert all(words in said for words in ("cannot be reached", "network", "folder", "lexicon", "tfidf"))


def test_files_that_offline_mode_keeps_out_of_the_cache_are_not_said_not_to_exist(monkeypatch):
    tiny_bert(labels=LABELS)
    Transformer(model="own/tiny").revision()  # This fetches only the configuration.
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in refusal("own/tiny")


@pytest.mark.parametrize("model", ["./tiny", "own/tiny"])
def test_a_model_without_weights_for_pytorch_is_named(model):
    Path(tiny_bert(labels=LABELS), "model.safetensors").rename("tiny/tf_model.h5")
    assert "no weights for PyTorch" in refusal(model)


def test_damaged_weights_are_named():
    Path(tiny_bert(labels=LABELS), "model.safetensors").write_text("version 1 of a pointer to the real file")
    assert "damaged" in refusal("./tiny")


def test_bin_weights_that_hold_a_python_object_are_refused():
    as_bin(tiny_bert(labels=LABELS), extra=Fraction(1, 2))
    assert "something other than numbers" in refusal("./tiny")


def test_a_model_with_code_of_its_own_is_refused_without_a_question():
    Path("custom").mkdir()
    Path("custom/config.json").write_text(json.dumps({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Mine"}}))
    with pytest.raises(InputError, match="needs code of its own"):
        Transformer(model="own/custom").outputs()
    model = Chronos(model="own/custom")
    with pytest.raises(InputError, match="needs code of its own"):
        model.bind(model.fit(examples_of(walk(40))))


@pytest.mark.skipif(is_sentencepiece_available(), reason="sentencepiece is installed")
@pytest.mark.parametrize("tokenizer", ["XLNetTokenizer", "BertGenerationTokenizer"])
def test_a_tokenizer_that_needs_sentencepiece_asks_for_it(tokenizer):
    tiny_bert(labels=LABELS, tokenizer=False)
    Path("tiny/spiece.model").write_bytes(b"\n\x0e\n\x05<unk>")
    Path("tiny/tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokenizer}))
    assert "pip install sentencepiece" in refusal("own/tiny")


def test_bin_weights_load_and_start_no_conversion_on_the_hub(monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", conversion := Mock())
    prices = walk(40)

    def results(scorer, forecaster):
        model = Chronos(model=forecaster)
        forecast = model.predict(model.fit(examples_of(prices)), window_of(prices, 3))
        return [*Transformer(model=scorer).score({}, TEXTS), *forecast]

    expected = results(tiny_bert(labels=LABELS), tiny_chronos())
    as_bin("tiny")
    as_bin("chronos")
    np.testing.assert_allclose(results("own/tiny", "own/chronos"), expected, rtol=1e-5)
    assert not conversion.called
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ
