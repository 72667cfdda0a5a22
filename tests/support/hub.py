"""A stand-in Hub on loopback, for the real client.

The client reads its address and folders once, on import. So the stand-in starts with the test
session, and every test and child process is pointed at it and away from the user's own login and
cache. The `hub` fixture empties it.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml

USER, ORGANISATION = "ada", "analytical-engines"
WRITE_TOKEN, READ_TOKEN = "hf_" + "w" * 34, "hf_" + "r" * 34
LARGE_FILE = 10_000_000
#: As they were before the stand-in began, for the runtime tests, which fetch published tokenizers.
REAL_VARIABLES = dict(os.environ)
#: Fine-grained: it may write where the stand-in's `scope` says.
SCOPED_TOKEN = "hf_" + "s" * 34
_ROLES = {WRITE_TOKEN: "write", READ_TOKEN: "read", SCOPED_TOKEN: "fineGrained"}
_MEMBERSHIPS = {ORGANISATION: "write", "reading-room": "read", "locked-room": "no_access"}
_REPO = r"(?P<repo>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>model|dataset)s/{_REPO}"
_FILES = rf"/((?P<kind>dataset)s/)?{_REPO}"
_COUNTING = threading.Lock()
_STAND_IN = pytest.StashKey()


@lru_cache(maxsize=256)
def blob_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    commits: int = 0
    #: The files that each pull request proposes.
    pull_requests: list = field(default_factory=list)
    #: Private, and not granted to the token in use.
    hidden: bool = False
    #: Granted to the user, whatever their role in its organisation.
    granted: bool = False
    #: Its card is public, and its other files are for those who are signed in.
    gated: bool = False
    #: The files of each tag and branch but the main one, and of earlier commits.
    revisions: dict = field(default_factory=dict)
    #: Names that a commit drops, beside those in the .gitignore.
    dropped: tuple = ()

    def ignores(self, name):
        patterns = self.files.get(".gitignore", b"").decode().split()
        return name in self.dropped or any(fnmatch(name, pattern) for pattern in patterns)

    def at(self, revision):
        proposed = {Repo(files).sha: files for files in self.pull_requests}
        named = {Repo(files).sha: files for files in self.revisions.values()}
        return (proposed | named | self.revisions).get(revision, self.files)

    def commit_of(self, revision):
        files = self.at(revision)
        if files is not self.files:
            return Repo(files).sha
        if revision not in (None, "main") and not re.fullmatch("[0-9a-f]{40}", revision):
            raise Refusal(404, "Invalid rev id", **{"X-Error-Code": "RevisionNotFound"})
        return self.sha

    @property
    def sha(self):
        listing = sorted((name, blob_id(data)) for name, data in self.files.items())
        return blob_id(repr((self.commits, listing)).encode())


class Refusal(Exception):
    def __init__(self, status, message="", **headers):
        self.reply = status, {"error": message}, {"X-Error-Message": message, **headers}


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.home = Path(tempfile.mkdtemp(prefix="tokstudio-hub-"))
        self.released = threading.Event()
        self.reset()

    def reset(self):
        self.recover()
        self.repos, self.large_files = {}, {}
        #: The permissions of SCOPED_TOKEN, by owner or repository.
        self.scope = {}
        #: "METHOD /path" of every request so far.
        self.requests = []
        #: The bytes of each file's content that have been sent, by its name.
        self.served = Counter()
        #: The files of a plain web server, under /web/, and what it is like.
        self.web, self.web_query, self.has_ranges, self.has_etags = {}, "", True, True
        #: No answer with a file's content gets further than this before the connection breaks.
        self.breaks_after = None
        #: The seconds that the client would have slept before each new try.
        self.waits = []
        shutil.rmtree(self.home, ignore_errors=True)

    def add(self, name, files, *, kind="model", private=False):
        """Publish a folder's files, or a mapping of names to text or bytes."""
        if isinstance(files, Path):
            files = {path.name: path.read_bytes() for path in files.iterdir()}
        data = {
            path: text.encode() if isinstance(text, str) else text for path, text in files.items()
        }
        self.repos[kind, name] = Repo(data, private)
        return self.repos[kind, name]

    def host(self, name, data):
        """Put a file on the plain web server, and return its address."""
        self.web[name] = data.encode() if isinstance(data, str) else data
        return f"{self.url}/web/{name}"

    def fetched(self):
        """How many bytes of data have been sent since this was last asked."""
        served, self.served = self.served, Counter()
        return sum(size for name, size in served.items() if name != "README.md")

    def repo(self, name):
        return self.repos.get(("model", name))

    def sign_in(self, token=WRITE_TOKEN):
        """As after `hf auth login`."""
        self.home.mkdir(exist_ok=True)
        (self.home / "token").write_text(token)

    def fail(self, fault, path="", *, once=False, **headers):
        """Answer requests whose path holds `path` with an HTTP status, or "hang" or "drop"."""
        self.fault = fault, path, once, headers

    def recover(self):
        self.fault = None
        self.released.set()
        self.released = threading.Event()

    def handle_error(self, request, client_address):
        """A client that timed out or was cancelled has closed its end."""


class _Handler(BaseHTTPRequestHandler):
    #: The name of the file whose content is the answer.
    sending = ""

    def log_message(self, *_):
        pass

    def serve(self):
        hub, url = self.server, urlsplit(self.path)
        self.query = parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.role = _ROLES.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        fault, where, once, headers = hub.fault or (None, "", False, {})
        released = hub.released
        hub.requests.append(f"{self.command} {url.path}")
        if fault is None or where not in url.path:
            self.send(*self.route(unquote(url.path)))
        elif isinstance(fault, int):
            if once:
                hub.fault = None
            self.send(fault, b"<html>Something went wrong</html>", headers)
        elif fault == "hang":
            released.wait()

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def route(self, path):
        routes = {
            "/api/whoami-v2": self.whoami,
            "/api/repos/create": self.create,
            "/api/validate-yaml": self.validate_card,
            rf"{_API}(/revision/(?P<revision>.+))?": self.info,
            rf"{_API}/tree/(?P<revision>[^/]+)(?P<folder>/.*)?": self.tree,
            rf"{_API}/auth-check/write": self.auth_check,
            rf"{_API}/preupload/[^/]+": self.preupload,
            rf"{_API}/commit/[^/]+": self.commit,
            rf"/{_REPO}\.git/info/lfs/objects/batch": self.large_file_batch,
            "/large/(?P<oid>.*)": self.large_file,
            rf"{_FILES}/resolve/(?P<revision>[^/]+)/(?P<name>.+)": self.resolve,
            "/web/(?P<name>.+)": self.web_file,
        }
        try:
            for pattern, answer in routes.items():
                if match := re.fullmatch(pattern, path):
                    reply = answer(**match.groupdict())
                    return reply if isinstance(reply, tuple) else (200, reply, {})
            raise Refusal(404, "Not found", **{"X-Error-Code": "RepoNotFound"})
        except Refusal as refusal:
            return refusal.reply

    def send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        for name, value in {"Content-Length": len(data), "Content-Type": kind, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            if self.sending:
                data = data[: self.server.breaks_after]
                with _COUNTING:
                    self.server.served[self.sending] += len(data)
            self.wfile.write(data)

    def find(self, kind, name):
        repo = self.server.repos.get((kind or "model", name))
        if repo is None or repo.hidden or (repo.private and not self.role):
            raise Refusal(404, "Repository not found", **{"X-Error-Code": "RepoNotFound"})
        return repo

    def require_account(self):
        if not self.role:
            raise Refusal(401, "Invalid credentials in Authorization header")

    def require_write(self, repo):
        self.require_account()
        owner, found = repo.split("/")[0], self.server.repo(repo)
        is_member = owner in (USER, ORGANISATION) or (found and found.granted)
        scoped = (self.server.scope.get(name, ()) for name in (owner, repo))
        may_write = self.role == "write" or (
            self.role == "fineGrained" and any("repo.write" in each for each in scoped)
        )
        if not (may_write and (is_member or "create_pr" in self.query)):
            raise Refusal(403, "You do not have the rights to write here")

    def auth_check(self, kind, repo):
        self.require_write(repo)
        return {}

    def whoami(self):
        self.require_account()
        token = {"displayName": "laptop", "role": self.role}
        if self.role == "fineGrained":
            kinds = {USER: "user"} | dict.fromkeys(_MEMBERSHIPS, "org")
            scoped = [
                {"entity": {"type": kinds.get(name, "model"), "name": name}, "permissions": allowed}
                for name, allowed in self.server.scope.items()
            ]
            token["fineGrained"] = {"global": [], "scoped": scoped}
        return {
            "name": USER,
            "orgs": [{"name": name, "roleInOrg": role} for name, role in _MEMBERSHIPS.items()],
            "auth": {"accessToken": token},
        }

    def validate_card(self):
        card = json.loads(self.body)["content"]
        values = yaml.safe_load(card.split("---")[1]) if card.startswith("---") else {}
        if values.get("license", "mit") not in ("mit", "apache-2.0"):
            return 400, {"errors": [{"message": '"license" is not a known licence'}]}, {}
        if not all(re.fullmatch("[a-z]{2,3}", code) for code in values.get("language", ())):
            return 400, {"errors": [{"message": '"language" must be an ISO 639 code'}]}, {}
        return {}

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization'] or USER}/{asked['name']}"
        self.require_write(name)
        reply = {"url": f"{self.server.url}/{name}"}
        if self.server.repo(name):
            return 409, reply, {}
        private = asked.get("visibility") == "private"
        self.server.add(name, {".gitattributes": ""}, private=private)
        return reply

    def info(self, kind, repo, revision):
        found = self.find(kind, repo)
        siblings = [{"rfilename": name} for name in found.files]
        return {
            "id": repo,
            "sha": found.commit_of(revision),
            "private": found.private,
            "siblings": siblings,
        }

    def tree(self, kind, repo, revision, folder):
        entries = [
            {"type": "file", "path": name, "size": len(data), "oid": blob_id(data)}
            | self.pointer(data)
            for name, data in self.find(kind, repo).at(revision).items()
            if f"/{name}".startswith(folder or "")
        ]
        if folder and not entries:
            raise Refusal(404, "Entry not found", **{"X-Error-Code": "EntryNotFound"})
        return entries

    @staticmethod
    def pointer(data):
        if len(data) <= LARGE_FILE:
            return {}
        large = {"oid": sha256(data), "size": len(data), "pointerSize": 133}
        return {"oid": blob_id(repr(large).encode()), "lfs": large}

    def resolve(self, kind, repo, revision, name):
        found = self.find(kind, repo)
        files, commit = found.at(revision), {"X-Repo-Commit": found.commit_of(revision)}
        if found.gated and not self.role and name != "README.md":
            raise Refusal(401, "Access is restricted", **{"X-Error-Code": "GatedRepo"})
        if name not in files:
            raise Refusal(404, "Entry not found", **{"X-Error-Code": "EntryNotFound"}, **commit)
        return self.content(name, files[name], commit)

    def web_file(self, name):
        if urlsplit(self.path).query != self.server.web_query:
            raise Refusal(403, "The signature does not match")
        if name not in self.server.web:
            raise Refusal(404, "Not found")
        return self.content(name, self.server.web[name], {})

    def content(self, name, data, headers):
        self.sending = name
        headers = headers | ({"ETag": f'"{blob_id(data)}"'} if self.server.has_etags else {})
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not (asked and self.server.has_ranges):
            return 200, data, headers
        start, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        place = {"Content-Range": f"bytes {start}-{last}/{len(data)}"}
        return 206, data[start : last + 1], headers | place

    def preupload(self, kind, repo):
        self.require_write(repo)
        found = self.find(kind, repo)
        return {
            "files": [
                {
                    "path": file["path"],
                    "uploadMode": "lfs" if file["size"] > LARGE_FILE else "regular",
                    "shouldIgnore": found.ignores(file["path"]),
                }
                for file in json.loads(self.body)["files"]
            ]
        }

    def large_file_batch(self, repo):
        return {
            "objects": [
                file | {"actions": {"upload": {"href": f"{self.server.url}/large/{file['oid']}"}}}
                for file in json.loads(self.body)["objects"]
            ]
        }

    def large_file(self, oid):
        self.server.large_files[sha256(self.body)] = self.body
        return {}

    def commit(self, kind, repo):
        self.require_write(repo)
        found = self.find(kind, repo)
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", found.sha) != found.sha:
            raise Refusal(412, "A commit has happened since")
        files = dict(found.files)
        for operation in operations:
            match operation:
                case {"key": "file", "value": {"path": path, "content": content}}:
                    files[path] = base64.b64decode(content)
                case {"key": "lfsFile", "value": {"path": path, "oid": oid}}:
                    files[path] = self.server.large_files[oid]
                case {"key": "deletedFile", "value": {"path": path}}:
                    del files[path]
        if "create_pr" in self.query:
            found.pull_requests.append(files)
        else:
            found.files, found.commits = files, found.commits + 1
        home = f"{self.server.url}/{repo}"
        return {
            "commitOid": Repo(files).sha if "create_pr" in self.query else found.sha,
            "commitUrl": f"{home}/commit/{found.sha}",
            "pullRequestUrl": f"{home}/discussions/{len(found.pull_requests)}",
        }


def pytest_configure(config):
    hub = config.stash[_STAND_IN] = StandInHub()
    threading.Thread(target=hub.serve_forever, args=[0.05], name="stand-in", daemon=True).start()
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING_FACE_", "HUGGINGFACE_", "TRANSFORMERS_OFFLINE")):
            del os.environ[name]
    os.environ.update(
        HF_ENDPOINT=hub.url,
        HF_HOME=str(hub.home),
        HF_HUB_DISABLE_XET="1",
        HF_UPDATE_DOWNLOAD_COUNTS="0",
        HF_HUB_DISABLE_TELEMETRY="1",
        no_proxy=",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"])),
    )
    from huggingface_hub import constants

    assert hub.url == constants.ENDPOINT, "huggingface_hub was imported before the stand-in began"


def pytest_unconfigure(config):
    hub = config.stash[_STAND_IN]
    hub.reset()
    hub.shutdown()
    hub.server_close()


@pytest.fixture
def hub(pytestconfig, monkeypatch):
    """The stand-in Hub: empty, with an empty cache, and nobody signed in."""
    stand_in = pytestconfig.stash[_STAND_IN]
    stand_in.reset()
    clock = SimpleNamespace(sleep=stand_in.waits.append)
    for module in ("utils._http", "file_download"):
        monkeypatch.setattr(f"huggingface_hub.{module}.time", clock)
    monkeypatch.setattr("tokstudio.hub.waiting.pause", lambda seconds, _: clock.sleep(seconds))
    yield stand_in
    stand_in.reset()
