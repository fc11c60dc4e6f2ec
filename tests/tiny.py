"""Tiny Hugging Face models with random weights, and simulated labelled headlines."""

import itertools
from pathlib import Path

import pandas as pd
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    BertTokenizer,
    PreTrainedTokenizerFast,
)

WAYS = {"negative": ("fall", "下跌"), "neutral": ("reviewed", "讨论"), "positive": ("rise", "上涨")}
SHIPS = ["capesize", "panamax", "tanker", "coal", "ore", "grain"]
PLACES = ["brazil", "china", "india", "japan", "korea"]


def labelled(name="labels.csv", chinese=False, dated=True, start="2020-01-01"):
    rows = [
        (f"{place} {ship} 运价{words[1]}" if chinese else f"{ship} rates {words[0]} in {place}", label)
        for ship, place, (label, words) in itertools.product(SHIPS, PLACES, WAYS.items())
    ]
    labels = pd.DataFrame(rows, columns=["text", "label"])
    if dated:
        labels["date"] = pd.date_range(start, periods=len(rows), freq="2D")
    labels.to_csv(name, index=False)
    return labels


def tiny_bert(folder="tiny", labels=None, tokenizer=True, seed=0):
    """A classifier with these labels, or a bare encoder."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "rates", "in", "fall", "reviewed", "rise"]
    words += [*SHIPS, *PLACES, *"运价下跌讨论上涨"]
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = BertConfig(vocab_size=len(words), initializer_range=0.3, **sizes)
    if labels:
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: place for place, label in enumerate(labels)}
    torch.manual_seed(seed)
    (BertForSequenceClassification if labels else BertModel)(config).save_pretrained(folder)
    if tokenizer:
        BertTokenizer(vocab={word: place for place, word in enumerate(words)}).save_pretrained(folder)
    return str(Path(folder).resolve())


# Model types whose results padding after the text would change, or that cannot be padded at all.
PADDING_MATTERS = {
    "xlnet": {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16, "pad_token_id": 0},
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 1, "eos_token_id": 1},
    "llama": {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    | {"pad_token_id": 2},  # which is not its tokenizer's
    "fnet": {"hidden_size": 16, "num_hidden_layers": 1, "intermediate_size": 16, "pad_token_id": 0},
}


def tiny_classifier(model_type, labels, folder="tiny"):
    """A classifier of a type in PADDING_MATTERS. Its tokenizer pads on the left, but GPT-2's has no padding token."""
    words = ["[PAD]", "[UNK]", "[END]", "rates", "in", "fall", "reviewed", "rise", *SHIPS, *PLACES]
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(words),
        initializer_range=0.3,
        id2label=dict(enumerate(labels)),
        **PADDING_MATTERS[model_type],
    )
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    padding = {} if model_type == "gpt2" else {"pad_token": "[PAD]", "padding_side": "left"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]", **padding).save_pretrained(folder)
    return str(Path(folder).resolve())


CHAT = "[USER] {{ messages[0]['content'] }} [END]{% if add_generation_prompt %} [MODEL]{% endif %}"


def tiny_instructed(model_type, folder="tiny"):
    """A language model: "llama" with a chat template, "gpt2" without one, or "t5"."""
    special = ["[PAD]", "[UNK]", "[END]", "[USER]", "[MODEL]"]
    words = [*special, "rates", "in", "fall", "rise", "higher", "Higher", "lower", "neither", "much", *SHIPS, *PLACES]
    t5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    settings = PADDING_MATTERS[model_type] | {"initializer_range": 0.3} if model_type != "t5" else t5
    config = AutoConfig.for_model(model_type, vocab_size=len(words), **settings)
    torch.manual_seed(0)
    (AutoModelForSeq2SeqLM if model_type == "t5" else AutoModelForCausalLM).from_config(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if model_type == "t5":
        tokenizer.post_processor = processors.TemplateProcessing(single="$A [END]", special_tokens=[("[END]", 2)])
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        unk_token="[UNK]",
        extra_special_tokens=special[2:],
        chat_template=CHAT if model_type == "llama" else None,
    ).save_pretrained(folder)
    return str(Path(folder).resolve())


def tiny_chronos(folder="chronos", seed=0):
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    patches = {"input_patch_size": 8, "input_patch_stride": 8, "output_patch_size": 8, "max_output_patches": 4}
    config = Chronos2CoreConfig(d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2, initializer_factor=1.0)
    config.chronos_config = {
        "context_length": 1024,
        "quantiles": [n / 10 for n in range(1, 10)],
        "use_reg_token": True,
        **patches,
    }
    config.chronos_pipeline_class = "Chronos2Pipeline"
    torch.manual_seed(seed)
    Chronos2Model(config).save_pretrained(folder)
    return str(Path(folder).resolve())


# Settings with which each built-in is quick, given `tiny_models`.
NETWORK = {"units": 2, "decoder_units": 2, "epochs": 1, "lookback": 4, "batch_size": 128}
QUICK = {
    **dict.fromkeys(["dual-gated", "recurrent"], NETWORK),
    **dict.fromkeys(["word2vec-mlp", "fasttext", "textcnn", "bilstm"], {"epochs": 1, "size": 4}),  # noqa: RUF024
    **dict.fromkeys(["roberta", "bert"], {"epochs": 1, "model": "tiny"}),  # noqa: RUF024
    "transformer": {"model": "tiny", "labels": {"entailment": "neutral"}},
    "prompted": {"model": "./chat"},
    "topics": {"count": 2},
    "zero-shot": {"model": "tiny"},
    "vmd": {"window": 32, "modes": "auto"},
    "vmdpy": {"window": 21, "modes": 2, "tolerance": 1},
    "ceemdan": {"window": 32, "modes": 2, "trials": 1},
    "stl": {"window": 32},
    "wavelet": {"window": 32},
    "secondary": {"window": 32, "first": "wavelet", "then": {"use": "vmd", "modes": 2}},
    "corrected": {"forecaster": "ar", "corrector": {"use": "ar", "lags": 2}, "folds": 1},
    "fcm": {"clusters": 2},
    "granger": {"max_lag": 4, "level": 0.3},
    "ensemble": {"members": ["ar", "wmvfts"]},
    "chronos": {"model": "./chronos"},
}


def tiny_models():
    tiny_text_models()
    tiny_chronos()


def tiny_text_models():
    """These need no optional package."""
    labelled()
    tiny_instructed("llama", "chat")
    tiny_bert(labels=["negative", "entailment", "positive"])
