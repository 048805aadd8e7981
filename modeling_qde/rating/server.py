"""A language model behind an OpenAI-compatible server."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from huggingface_hub import ChatCompletionOutputComplete, InferenceClient, get_session, is_offline_mode
from huggingface_hub.errors import HfHubHTTPError, HTTPError

from ..model.errors import InputError, option
from .replies import NoReply, Prompt, Reply, understand

KEY_VARIABLE = "QDE_LLM_KEY"
PAUSES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # seconds before each further try
LONGEST_PAUSE = 120.0
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class Server:
    def __init__(self, url: str, name: str | None, timeout: float) -> None:
        if is_offline_mode():
            raise InputError(
                "HF_HUB_OFFLINE is set, which stops the client from reaching any server", remedy="unset it"
            )
        # Given no key, the client would send the user's Hub token to whatever server this is.
        self._key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        root = url.rstrip("/").removesuffix("/chat/completions")
        try:
            self.url = root if urlsplit(root).path else f"{root}/v1"
        except ValueError as error:
            raise InputError(f"{url} is not a URL ({error})") from None
        self._client = InferenceClient(f"{self.url}/chat/completions", api_key=self._key, timeout=timeout)
        self._asks_chances, self._closed = True, threading.Event()
        served = self._served(timeout)
        if not name and len(served) > 1:
            remedy = f"choose one with {option('llm_name')}: {', '.join(served[:10])}"
            raise InputError(f"it serves {len(served)} models", place=self.url, remedy=remedy)
        self._name = name or next(iter(served), None)
        self.identity = f"{self.url} {self._name}"

    def _served(self, timeout: float) -> list[str]:
        """The models that the server lists, if it lists them."""
        try:
            headers = {"Authorization": f"Bearer {self._key}"}
            listing = get_session().get(f"{self.url}/models", headers=headers, timeout=timeout)
        except Exception as error:  # a bad port or host is no HTTPError
            raise InputError(f"it cannot be reached ({error})", place=self.url) from None
        try:
            return [str(model["id"]) for model in listing.json()["data"]]
        except _MALFORMED:
            return []

    def reply(self, prompt: Prompt) -> Reply:
        """Wait out rate limits, time-outs and faults of the server, for about a minute."""
        pauses = list(PAUSES)
        while True:
            try:
                return self._reply_once(prompt)
            except _Busy as busy:
                if not pauses or self._closed.wait(min(max(pauses.pop(0), busy.seconds), LONGEST_PAUSE)):
                    raise NoReply(str(busy), for_now=True) from None

    def close(self) -> None:
        self._closed.set()

    def _reply_once(self, prompt: Prompt) -> Reply:
        if prompt.options and self._asks_chances:
            try:
                return self._request(prompt, chances=True)
            except NoReply:
                reply = self._request(prompt, chances=False)
                self._asks_chances = False  # it was the probabilities that the server refused
                return reply
        return self._request(prompt, chances=False)

    def _request(self, prompt: Prompt, chances: bool) -> Reply:
        with self._explained():
            choice = self._client.chat_completion(
                [{"role": "user", "content": prompt.text}],
                model=self._name,
                max_tokens=prompt.max_tokens,
                temperature=0,
                logprobs=chances or None,
                top_logprobs=20 if chances else None,
            ).choices[0]
            reply = Reply((choice.message.content or "").strip(), choice.finish_reason == "length")
            return Reply(reply.text, reply.cut, _chances(choice, prompt, understand(prompt, reply)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except HfHubHTTPError as error:
            status, wait = error.response.status_code, error.response.headers.get("Retry-After", "")
            said = "".join(
                filter(str.isprintable, " ".join(str(error.server_message or error.response.text).split()))
            )
            reason = f"the server answered {status} {said[:200]}".strip()
            if status in (408, 429) or status >= 500:
                raise _Busy(reason, float(wait) if wait.isdecimal() else 0) from None
            if status in (400, 413, 422):
                raise NoReply(reason) from None
            remedy = f"check the URL, {option('llm_name')} and the key in {KEY_VARIABLE}"
            raise InputError(reason, place=self.url, remedy=remedy) from None
        except TimeoutError:
            raise _Busy(f"the server took longer than {option('timeout', self._client.timeout)}") from None
        except (HTTPError, OSError) as error:
            raise _Busy(f"the connection failed ({error})") from None
        except _MALFORMED:
            raise _Busy("the server's reply is not a chat completion") from None


class _Busy(Exception):
    def __init__(self, reason: str, seconds: float = 0) -> None:
        super().__init__(reason)
        self.seconds = seconds


def _chances(choice: ChatCompletionOutputComplete, prompt: Prompt, chosen: str) -> dict[str, float]:
    """The options' probabilities at the token that named the chosen one, where only one token did."""
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    naming = [token for token in tokens if chosen and token.token.strip() == chosen]
    found = dict.fromkeys(prompt.options, 0.0)
    for rival in (naming[0].top_logprobs or []) if len(naming) == 1 else []:
        if rival.token.strip() in found:
            found[rival.token.strip()] += math.exp(min(rival.logprob, 0))
    total = sum(found.values())
    return {name: chance / total for name, chance in found.items()} if total > 0 else {}
