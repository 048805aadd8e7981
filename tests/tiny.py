"""Tiny random encoders, and made-up banks whose labels follow from their text."""

import random
import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from modeling_qde.pretrained.models import MODELS

ARCHITECTURES = ("bert", "distilbert", "xlm-roberta", "modernbert")
QUICK = {"epochs": 3, "learning_rate": 3e-3, "warmup_steps": 0, "batch_size": 32, "schedule": "linear"}


def tokenizer(kind="bert"):
    """One token a character."""
    characters = string.ascii_lowercase + string.digits + string.punctuation
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *characters, *(f"##{c}" for c in characters)]
    core = Tokenizer(models.WordPiece({token: i for i, token in enumerate(tokens)}, unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    pair = "[CLS] $A [SEP] [SEP] $B [SEP]" if kind == "xlm-roberta" else "[CLS] $A [SEP] $B:1 [SEP]:1"
    core.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", pair, [("[CLS]", 0), ("[SEP]", 2)])
    names = ("cls_token", "pad_token", "sep_token", "unk_token", "mask_token")
    return PreTrainedTokenizerFast(tokenizer_object=core, **dict(zip(names, tokens, strict=False)))


def encoder_config(kind="bert", layers=2):
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    own = {
        "distilbert": {"dim": 32, "n_layers": layers, "n_heads": 2, "hidden_dim": 32},
        "xlm-roberta": sizes | {"type_vocab_size": 1},
        "modernbert": sizes | {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
    }
    common = {
        "vocab_size": 141,
        "max_position_embeddings": 258,
        "pad_token_id": 1,
        "bos_token_id": 0,
        "eos_token_id": 2,
    }
    return AutoConfig.for_model(kind, **own.get(kind, sizes), **common)


def save_encoder(kind, folder):
    torch.manual_seed(0)
    AutoModel.from_config(encoder_config(kind)).save_pretrained(folder)
    tokenizer(kind).save_pretrained(folder)
    return folder


def _word(rng, length):
    return "".join(rng.choices(string.ascii_lowercase, k=length))


def vocabulary_rows(words, l1s=("es", "de"), seed=0):
    """Each word in each L1. Longer words are harder, and adverbs end in -ly."""
    rng = random.Random(seed)
    rows = []
    for number in range(words):
        pos = rng.choice(["noun", "adverb"])
        word = _word(rng, rng.randint(4, 12)) + "ly" * (pos == "adverb")
        for l1 in l1s:
            source = _word(rng, 4)
            rows.append(
                {
                    "item_id": f"{seed}{number:04}",
                    "L1": l1,
                    "en_target_word": word,
                    "en_target_pos": pos,
                    "L1_source_word": source,
                    "L1_context": f"{_word(rng, rng.randint(1, 4))} {source}.",
                    "GLMM_score": round(6 - len(word) / 2 + rng.gauss(0, 0.3), 3),
                }
            )
    return rows


def question_rows(count, seed=0):
    """Longer questions are harder, and so are those of the group `advanced`."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        length, group = rng.randint(1, 9), rng.choice(["basic", "advanced"])
        rows.append(
            {
                "item_id": f"q{seed}{number:04}",
                "group": group,
                "question": " ".join(_word(rng, 4) for _ in range(length)) + rng.choice("?."),
                "choices": [_word(rng, size) for size in rng.sample(range(2, 9), rng.randint(3, 4))],
                "key": rng.choice("ABC"),
                "difficulty": round(length / 3 - 2 + (group == "advanced") + rng.gauss(0, 0.3), 3),
            }
        )
    return rows


def new_model(task="vocabulary", kind="bert", **settings):
    """An untrained model with its tokenizer."""
    torch.manual_seed(0)
    if task == "vocabulary":
        settings = {"pos_labels": ["adverb", "noun"], "label_name": "GLMM_score"} | settings
    model = MODELS[task](MODELS[task].config_class(encoder_config=encoder_config(kind), **settings))
    model.set_tokenizer(tokenizer(kind))
    return model.eval()


def values(results):
    return [result["prediction"] for result in results]
