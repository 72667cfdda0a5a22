"""S3 through moto's server, and Google Cloud Storage through a stand-in, both on loopback."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import fsspec
import pytest

import tokstudio
from tests.support.corpus import documents, saved, segments
from tests.support.remote import shard, shards, texts
from tokstudio import Corpus, Recipe, TokstudioError
from tokstudio.corpus.reader import Reader
from tokstudio.hub.errors import NotOnHub, SignInNeeded
from tokstudio.hub.stores import Remote

KEY, SECRET = "AKIAMADEUPFORTESTS00", "made-up/secret"
FOLDER = {
    "b.txt": "two",
    "a/z.txt": "three",
    "a.txt": "one",
    "[old] c.txt": "zero",
    ".hidden": "no",
    "_SUCCESS": "",
}
# The libraries keep their connections for the life of the process.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(scope="module")
def s3_server():
    """Its client. The user's own settings are out of sight, and so is all instance metadata."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        settings = {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "MAX_ATTEMPTS": "1"}
        settings |= {"EC2_METADATA_DISABLED": "true", "DEFAULT_REGION": "us-east-1"}
        settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), os.devnull)
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        import boto3
        from moto.server import ThreadedMotoServer

        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": os.environ["AWS_ENDPOINT_URL"]})
        yield boto3.client("s3")
        server.stop()


@pytest.fixture
def s3(s3_server, request):
    """Put files in a bucket of this test's own, and get its address."""
    bucket = request.node.name.replace("_", "-")[:50].strip("-")
    s3_server.create_bucket(Bucket=bucket)

    def put(files, folder=""):
        for name, data in files.items():
            s3_server.put_object(Bucket=bucket, Key=folder + name, Body=data)
        return f"s3://{bucket}"

    return put


@pytest.fixture
def sizes(monkeypatch):
    """Of each range that is fetched."""
    found, fetch = [], Remote.fetch
    monkeypatch.setattr(Remote, "fetch", lambda r, a, b: found.append(b - a) or fetch(r, a, b))
    return found


def test_a_prefix_is_read_as_a_folder(s3, tmp_path):
    bucket = s3(FOLDER | {"a/": ""}, "text/")
    s3({"textual.txt": "no"})
    for name, data in FOLDER.items():
        saved(tmp_path / name, data)
    readers = [Reader(Corpus.of(place)) for place in (f"{bucket}/text", tmp_path)]
    read = [[text for batch in each.batches() for text in batch.texts()] for each in readers]
    assert read[0] == read[1] == ["zero", "one", "two", "three"]
    assert readers[0].record.summary() == readers[1].record.summary()
    assert documents(f"{bucket}/text/", exclude="a") == ["zero", "one", "two"]
    assert documents(f"{bucket}/text/?.txt") == ["one", "two"]
    assert documents(f"{bucket}/**/z.*") == ["three"]
    assert documents(f"{bucket}/text/[old] c.txt") == ["zero"]


def test_a_sample_is_fetched_once_and_a_change_is_seen(s3, sizes, tmp_path):
    bucket = s3(shards("parquet", 4))
    recipe = Recipe.from_preset(corpus=bucket, vocab_size=300, sample_bytes="400KB")
    result = tokstudio.train(recipe)
    assert 0 < sum(sizes) <= 3 * 400_000
    sizes.clear()
    assert tokstudio.train(recipe, cache=False).trained == result.trained and not sizes
    for path in result.save_pretrained(tmp_path).iterdir():
        assert not any(each.encode() in path.read_bytes() for each in (KEY, SECRET, "s3://"))
    s3(dict.fromkeys(shards("parquet", 4), shard(5, "parquet")))
    assert tokstudio.train(recipe).trained != result.trained


def test_a_presigned_address(s3, s3_server):
    place = {"Bucket": s3({"a b.jsonl": shard(0, "jsonl")})[5:], "Key": "a b.jsonl"}
    url = s3_server.generate_presigned_url("get_object", place)
    assert KEY in url and segments(url) == texts(0)
    assert KEY not in Recipe.from_preset(corpus=url).to_toml()


def test_what_goes_wrong_with_a_bucket(s3, monkeypatch):
    bucket = s3({"a.txt": "one"})
    for address in (f"{bucket}/b.txt", f"{bucket}/*.csv", "s3://no-such-bucket/a"):
        with pytest.raises(NotOnHub, match="There is nothing at s3://"):
            documents(address)
    with pytest.raises(TokstudioError, match="AWS_PROFILE") as caught:
        documents(bucket.replace("://", f"://{KEY}:{SECRET}@"))
    assert KEY not in str(caught.value) and "secret" not in str(caught.value)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setitem(fsspec.config.conf["s3"], "skip_instance_cache", True)
    with pytest.raises(SignInNeeded, match="FSSPEC_S3_ANON"):
        documents(bucket)


def test_a_missing_library_is_named(monkeypatch):
    def refuse(_):
        raise ImportError

    monkeypatch.setattr(fsspec, "filesystem", refuse)
    with pytest.raises(TokstudioError, match=r"needs gcsfs.*cloud extra"):
        documents("gs://bucket/a.txt")


class _Storage(BaseHTTPRequestHandler):
    """As much of Google's JSON API as reading one bucket takes."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        url, files = urlsplit(self.path), self.server.files
        query, name = parse_qs(url.query), unquote(url.path.partition("/o/")[2])
        items = {
            path: {"name": path, "bucket": "texts", "size": str(len(data)), "etag": str(hash(data))}
            for path, data in files.items()
        }
        if "/b/texts/" not in url.path or (name and name not in files):
            status, body = 404 if "/b/texts" in url.path else 403, {"error": {"message": "No"}}
        elif "alt" in query:
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, body = 206, files[name][start : last + 1]
        else:
            listed = [
                item for path, item in items.items() if path.startswith(*query.get("prefix", [""]))
            ]
            status, body = (
                200,
                items[name] if name else {"kind": "storage#objects", "items": listed},
            )
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def test_google_cloud_storage(monkeypatch, sizes):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Storage) as server:
        server.files, url = shards("parquet", 2), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        # Anonymous, and without the client that would ask Google what kind of bucket it is.
        assert "gcsfs" not in sys.modules
        monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", url)
        monkeypatch.setenv("GCSFS_NO_TELEMETRY", "1")
        monkeypatch.setenv("NO_GCE_CHECK", "true")
        for scheme in ("gs", "gcs"):
            monkeypatch.setitem(fsspec.config.conf, scheme, {"token": "anon", "endpoint_url": url})
        try:
            assert segments("gs://texts/data") == texts(0) + texts(1)
            assert sum(sizes) < 0.52 * sum(map(len, server.files.values()))
            with pytest.raises(NotOnHub):
                documents("gs://texts/none")
            with pytest.raises(SignInNeeded, match="gcloud auth"):
                documents("gs://private/data")
        finally:
            server.shutdown()
