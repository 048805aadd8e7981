"""A loopback stand-in for the Hub: as much of its HTTP interface as the real client uses here.

A test module gets the fixtures with `pytest_plugins = ["stand_in"]`. PYTEST_DONT_REWRITE
"""

import base64
import hashlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from huggingface_hub import constants

TOKEN, OWNER = "hf_standInToken", "me"


@dataclass
class Repo:
    private: bool
    files: dict = field(default_factory=lambda: {".gitattributes": b""})
    commits: int = 0

    @property
    def sha(self):
        return hashlib.sha1(f"{id(self)} {self.commits}".encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def answer(self):
        path = unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "POST" and not known:
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            yaml.safe_load(json.loads(body)["content"].split("\n---\n")[0])
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(r"(?:/api)?/(?:(model|dataset)s/)?([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)", path)
        kind, name, action, file = match.groups() if match else ("", "", "", "")
        repo = self.server.repos.get(f"datasets/{name}" if kind == "dataset" else name)
        if repo is None or (repo.private and not known):
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{"path": f["path"], **mode} for f in json.loads(body)["files"]]})
        if action == "commit":
            return self.commit(name, repo, [json.loads(line) for line in body.splitlines()])
        oids = {n: hashlib.sha1(data).hexdigest() for n, data in repo.files.items()}
        if action == "resolve" and file in oids:
            return self.reply(repo.files[file], ETag=f'"{oids[file]}"', X_Repo_Commit=repo.sha)
        if action == "tree" and not file:
            sizes = {n: len(data) for n, data in repo.files.items()}
            return self.reply([{"type": "file", "path": n, "size": sizes[n], "oid": oids[n]} for n in oids])
        if action in ("", "revision"):
            siblings = [{"rfilename": n} for n in repo.files]
            return self.reply({"id": name, "sha": repo.sha, "private": repo.private, "siblings": siblings})
        return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=repo.sha)

    do_GET = do_HEAD = do_POST = answer

    def create(self, asked):
        if asked["organization"] != OWNER:
            return self.reply({"error": "No rights in this namespace"}, 403)
        name = "datasets/" * (asked.get("type") == "dataset") + f"{OWNER}/{asked['name']}"
        status = 409 if name in self.server.repos else 200
        self.server.repos.setdefault(name, Repo(asked.get("visibility") == "private"))
        return self.reply({"url": f"{self.server.url}/{name}"}, status)

    def commit(self, name, repo, lines):
        if self.server.drops_commits:
            return None
        if lines[0]["value"].get("parentCommit", repo.sha) != repo.sha:
            return self.reply({"error": "A commit has happened since"}, 412)
        for line in lines[1:]:
            if line["key"] == "deletedFile":
                del repo.files[line["value"]["path"]]
            else:
                repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        repo.commits += 1
        return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha})


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A new, empty stand-in, which is the only address that this process can connect to."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.repos, server.drops_commits = f"http://127.0.0.1:{server.server_port}", {}, False
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    home, resolve = tmp_path / "hf-home", socket.getaddrinfo

    def only_the_stand_in(host, port, *args, **kwargs):
        assert (host, port) == server.server_address, f"a connection to {host}:{port}"
        return resolve(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
    environment = {
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": TOKEN,
        "HF_HOME": home,
        "HF_HUB_CACHE": home / "hub",
        "HF_HUB_OFFLINE": 0,
        "HF_HUB_DISABLE_XET": 1,
        "HF_HUB_DISABLE_TELEMETRY": 1,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    # This process read its environment when the libraries were imported.
    settings = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(import_module("huggingface_hub.hf_api").api, "endpoint", server.url)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def unchecked(monkeypatch):
    """Skip the export's fresh process, which takes seconds, where it is not the point."""
    monkeypatch.setattr("modeling_qde.hub.export.verify", lambda *args, **kwargs: None)
