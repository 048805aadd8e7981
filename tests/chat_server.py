"""A loopback OpenAI-compatible server, whose model knows how hard the items of `sums` are.

A test module gets the fixture with `pytest_plugins = ["chat_server"]`. PYTEST_DONT_REWRITE
"""

import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from modeling_qde.rating.replies import Reply


def sums(count, seed=0):
    """Questions with wording of their own. The number in each is its difficulty, and its key is B."""
    rng = random.Random(seed)
    return [
        {
            "item_id": f"s{seed}-{number}",
            "question": " ".join("".join(rng.choices("klmnopqrst", k=5)) for _ in range(4)) + f" #{size}?",
            "choices": ["no", "yes", "maybe"],
            "key": "B",
            "difficulty": size / 100 + 0.00123,
        }
        for number, size in enumerate(rng.sample(range(1000), count))
    ]


def expert(prompt):
    """It answers the items below 500 rightly, and is never wrong about which is harder."""
    sizes = [int(size) for size in re.findall(r"#(\d+)", prompt)]
    if "Item A" in prompt:
        return "AB"[sizes[1] > sizes[0]]
    if "Rate this one" in prompt:
        return str(sizes[-1] // 200 + 1)
    return "B" if sizes[0] < 500 else "C"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Length": len(data),
            "Content-Type": "application/json",
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.server.keys.add(self.headers["Authorization"])
        self.send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        """`server.model` gives a text, a choice, a status with its body and headers, or None to hang up."""
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        self.server.requests.append(asked)
        said = self.server.model(asked["messages"][0]["content"])
        if self.path != "/v1/chat/completions":
            self.send(404, {})
        elif isinstance(said, tuple):
            self.send(*said)
        elif said is not None:
            choice = {"message": {"content": said}} if isinstance(said, str) else said
            self.send(200, {"choices": [{"finish_reason": "stop", "index": 0} | choice]})


@pytest.fixture
def any_llm(monkeypatch, tmp_path):
    """Whatever `llm` names, a guessing model in this process answers."""

    def guess(prompt):
        return Reply(random.Random(prompt.text).choice(list(prompt.options) or ["yes"]))

    model = SimpleNamespace(identity="guesser", reply=guess, close=lambda: None)
    monkeypatch.setattr("modeling_qde.rating.workflow.open_model", lambda *args: model)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))


@pytest.fixture
def chat(monkeypatch, tmp_path):
    """The server, with an empty cache of replies and short pauses between tries."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.model, server.models, server.requests, server.keys = expert, ["expert"], [], set()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("modeling_qde.rating.server.PAUSES", (0.001,) * 3)
    yield server
    server.shutdown()
    server.server_close()
