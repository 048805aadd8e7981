"""A language model that transformers runs in this process."""

import hashlib
from itertools import takewhile
from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.cache_utils import DynamicLayer
from transformers.utils import cached_file

from ..model.acceleration import has_bf16
from ..model.errors import InputError
from ..pretrained.models import quiet
from ..processes.group import best_device
from .replies import NoReply, Prompt, Reply

OPENING = "Answer:"  # the reply is begun for the model, so that its next token is the answer


def _shared_length(*sequences: list[int]) -> int:
    return len(list(takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False))))


class LocalModel:
    def __init__(self, name: str, precision: str) -> None:
        device = best_device()
        bf16 = precision == "bf16" or (precision == "auto" and has_bf16(device.type))
        dtype = torch.bfloat16 if bf16 else torch.float32
        try:
            with quiet():
                self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
                model = AutoModelForCausalLM.from_pretrained(
                    name, dtype=dtype, use_safetensors=True, trust_remote_code=False
                )
        except (OSError, ValueError, SafetensorError) as error:
            cause = f"it cannot be opened as a language model ({str(error).splitlines()[0]})"
            remedy = "name a folder, a Hub id, or a URL that starts with http:// or https://"
            raise InputError(cause, place=name, remedy=remedy) from None
        if not self._tokenizer.chat_template:
            raise InputError("it has no chat template", place=name, remedy="name an instruction-tuned model")
        self._model = model.to(device).eval()
        self._longest = getattr(model.config.get_text_config(), "max_position_embeddings", float("inf"))
        self._read: list[int] = []  # the tokens that `_past` holds
        self._past: DynamicCache | None = None
        # Weights that are trained further in the same folder must not find their forerunner's replies.
        folder = Path(cached_file(name, "tokenizer_config.json")).parent.resolve()
        files = sorted((str(path), path.stat().st_mtime_ns) for path in folder.glob("*.safetensors"))
        self.identity = f"{dtype} {hashlib.sha256(repr(files).encode()).hexdigest()}"

    @torch.inference_mode()
    def reply(self, prompt: Prompt) -> Reply:
        chat = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt.text}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        tokens = self._encode(chat + OPENING)
        if len(tokens) + prompt.max_tokens > self._longest:
            raise NoReply(f"the prompt is longer than the model's {self._longest:,} tokens")
        if not prompt.options:
            return self._write(tokens, prompt.max_tokens)
        # Some tokenizers join the space to the option, and others give it a token of its own.
        endings = [self._encode(f"{OPENING} {name}") for name in prompt.options]
        shared = endings[0][: _shared_length(*endings)]
        logits = self._next_logits(tokens + shared[len(self._encode(OPENING)) :])
        chances = logits[[ending[len(shared)] for ending in endings]].float().softmax(0)
        if not chances.isfinite().all():
            raise NoReply("the model's probabilities are not numbers")
        by_name = dict(zip(prompt.options, chances.tolist(), strict=True))
        return Reply(max(by_name, key=by_name.__getitem__), chances=by_name)

    def close(self) -> None:
        self._past = None

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def _next_logits(self, tokens: list[int]) -> torch.Tensor:
        """Successive prompts open with the same examples, so only the part that differs is read."""
        reusable = self._past is not None and all(type(layer) is DynamicLayer for layer in self._past.layers)
        kept = _shared_length(self._read, tokens[:-1]) if reusable else 0
        if self._past is not None and kept:
            self._past.crop(kept - len(self._read))
        new = torch.tensor([tokens[kept:]], device=self._model.device)
        output = self._model(new, cache=self._past if kept else None, use_cache=True, logits_to_keep=1)
        past = output.get("cache")
        self._past, self._read = past if isinstance(past, DynamicCache) else None, tokens
        return output.logits[0, -1]

    def _write(self, tokens: list[int], most: int) -> Reply:
        inputs = torch.tensor([tokens], device=self._model.device)
        with quiet():
            whole = self._model.generate(
                inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=most, do_sample=False
            )
        written = whole[0, len(tokens) :]
        return Reply(
            OPENING + self._tokenizer.decode(written, skip_special_tokens=True), len(written) == most
        )
