"""A loopback stand-in for the Hub: as much of its HTTP interface as the real client uses here.

It is as strict as the Hub about a card's metadata, and takes large or binary files only through LFS.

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
LARGEST_PLAIN_FILE, LFS_SUFFIXES = 10_000_000, (".safetensors", ".parquet")
# As many of the Hub's as the tests use.
LICENCES = ("apache-2.0", "mit", "cc-by-4.0", "cc-by-nc-4.0", "cc-by-sa-4.0", "other")
LANGUAGES = ("en", "es", "de", "zh", "fr", "it", "no", "ja", "cs")


def faults(card):
    """What the Hub finds wrong in a card. It reads YAML 1.2, where a bare 08 is a number."""
    header = card.split("\n---\n")[0]
    metadata, found = yaml.safe_load(header), []
    for key, allowed in (("license", LICENCES), ("language", LANGUAGES)):
        values = metadata.get(key, [])
        listed = values if isinstance(values, list) else [values]
        found += [f'"{key}" with value "{value}" is not valid' for value in listed if value not in allowed]
    texts = re.findall(r"\b(name|config|config_name|split|type): ([-+]?\d+\.?\d*(?:e\d+)?|'')$", header, re.M)
    return found + [f'"{key}" must be a string, not {value}' for key, value in texts]


def needs_lfs(path, size):
    return size > LARGEST_PLAIN_FILE or path.endswith(LFS_SUFFIXES)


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
        if path.startswith("/lfs/"):  # a signed address, which needs no token
            return self.store(*path.split("/")[2:], body=body)
        if self.command == "POST" and not known:
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            errors = [{"message": fault} for fault in faults(json.loads(body)["content"])]
            return self.reply({"errors": errors}, 400 if errors else 200)
        if path.endswith(".git/info/lfs/objects/batch"):
            return self.reply({"objects": [self.offer(**asked) for asked in json.loads(body)["objects"]]})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = re.fullmatch(r"(?:/api)?/(?:(model|dataset)s/)?([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)", path)
        kind, name, action, file = match.groups() if match else ("", "", "", "")
        repo = self.server.repos.get(f"datasets/{name}" if kind == "dataset" else name)
        if repo is None or (repo.private and not known):
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        if action == "preupload":
            modes = {f["path"]: needs_lfs(f["path"], f["size"]) for f in json.loads(body)["files"]}
            files = [{"path": n, "uploadMode": "lfs" if lfs else "regular"} for n, lfs in modes.items()]
            return self.reply({"files": [file | {"shouldIgnore": False} for file in files]})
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

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def offer(self, oid, size):
        """Where to send a large file, in parts. One that is already here needs nothing."""
        if oid in self.server.objects:
            return {"oid": oid, "size": size}
        place, step = f"{self.server.url}/lfs/{oid}", self.server.part_size
        header = {str(n + 1): f"{place}/{n + 1}" for n in range(-(-size // step))} | {"chunk_size": str(step)}
        return {"oid": oid, "size": size, "actions": {"upload": {"href": place, "header": header}}}

    def store(self, oid, part=None, *, body):
        if self.server.refuses_parts:
            return self.reply({"error": "The request has expired"}, 403)
        if part:
            self.server.parts[oid, int(part)] = body
            return self.reply({}, ETag=part)
        data = b"".join(self.server.parts.pop((oid, p["partNumber"])) for p in json.loads(body)["parts"])
        if hashlib.sha256(data).hexdigest() != oid:
            return self.reply({"error": "The checksum is wrong"}, 400)
        self.server.objects[oid] = data
        return self.reply({})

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
        changes = {}
        for key, value in ((line["key"], line["value"]) for line in lines[1:]):
            if key == "file":
                changes[value["path"]] = data = base64.b64decode(value["content"])
                if needs_lfs(value["path"], len(data)):
                    return self.reply({"error": f"{value['path']} must go through LFS"}, 400)
            else:
                changes[value["path"]] = self.server.objects[value["oid"]] if key == "lfsFile" else None
        repo.files.update(changes)
        for deleted in [name for name, data in changes.items() if data is None]:
            del repo.files[deleted]
        repo.commits += 1
        return self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha})


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A new, empty stand-in, which is the only address that this process can connect to."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.repos, server.drops_commits = f"http://127.0.0.1:{server.server_port}", {}, False
    server.objects, server.parts, server.part_size, server.refuses_parts = {}, {}, 1 << 24, False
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
