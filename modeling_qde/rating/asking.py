"""Many prompts to one language model. Each reply is kept as it arrives, so that a stopped run resumes."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from huggingface_hub import constants
from tqdm.auto import tqdm

from ..model.errors import InputError
from .replies import Answer, NoReply, Prompt, Reply, understand

MOST_UNANSWERED = 3  # in a row, after which the server counts as down
MOST_REFUSED = 20  # before any reply, after which the fault cannot lie with the items
NOT_UNDERSTOOD = "the reply was not understood"


class LanguageModel(Protocol):
    identity: str  # differs wherever the replies may

    def reply(self, prompt: Prompt) -> Reply: ...

    def close(self) -> None: ...


class Asker:
    def __init__(
        self, model: LanguageModel, cache: sqlite3.Connection, pool: ThreadPoolExecutor, bar: tqdm
    ) -> None:
        self._model, self._cache, self._pool, self._bar = model, cache, pool, bar
        self._lock = threading.Lock()
        self._unanswered = self._refused = 0
        self._has_replied = False
        self._failure: InputError | None = None

    def __call__(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """An answer to each prompt, or the reason why there is none."""
        distinct = {prompt.text: prompt for prompt in prompts}
        self._bar.update(len(prompts) - len(distinct))
        answers = dict(zip(distinct, self._pool.map(self._answer, distinct.values()), strict=True))
        return [answers[prompt.text] for prompt in prompts]

    def _answer(self, prompt: Prompt) -> Answer:
        if self._failure:
            raise self._failure
        down = False
        try:
            answer = (
                self._understood(prompt) or self._understood(prompt.again()) or Answer(problem=NOT_UNDERSTOOD)
            )
        except NoReply as failure:
            answer, down = Answer(problem=str(failure)), failure.for_now
        with self._lock:
            self._bar.update()
            self._unanswered = self._unanswered + 1 if down else 0
            self._refused = 0 if self._has_replied else self._refused + 1
            if self._unanswered >= MOST_UNANSWERED or self._refused >= MOST_REFUSED:
                remedy = "the replies so far are kept, so mend that and run it again"
                self._failure = InputError(answer.problem, remedy=remedy)
                raise self._failure
        return answer

    def _understood(self, prompt: Prompt) -> Answer | None:
        key = hashlib.sha256(json.dumps([self._model.identity, vars(prompt)]).encode()).hexdigest()
        with self._lock:
            found = self._cache.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
        if found:
            reply = Reply(**json.loads(found[0]))
        else:
            reply = self._model.reply(prompt)
            with self._lock:
                self._cache.execute("REPLACE INTO replies VALUES (?, ?)", [key, json.dumps(vars(reply))])
        self._has_replied = True
        text = understand(prompt, reply)
        return Answer(text, reply.chances) if text else None


def cache_path() -> Path:
    return Path(constants.HF_ASSETS_CACHE, "qde", "replies", "replies.sqlite")


@contextmanager
def asking(model: LanguageModel, workers: int, total: int) -> Iterator[Asker]:
    """An `Asker` for about `total` prompts, of which `workers` are under way at once."""
    path = cache_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # replies may quote a secret bank
    try:
        with (
            closing(
                sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            ) as cache,
            tqdm(total=total, unit="prompt", delay=5, disable=None) as bar,
            ThreadPoolExecutor(workers) as pool,
            closing(model),
        ):
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)")
            yield Asker(model, cache, pool, bar)
    except sqlite3.Error as error:
        remedy = "if it is damaged, delete it"
        raise InputError(
            f"the cache of replies cannot be used ({error})", place=str(path), remedy=remedy
        ) from None
