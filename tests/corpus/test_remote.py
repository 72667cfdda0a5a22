"""Streaming from the stand-in Hub and its plain web server: what is read, and what is fetched."""

import bz2
import io
import logging
import lzma
import pickle
import subprocess
import sys
import tarfile
import traceback
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from huggingface_hub import constants, hf_hub_download

import tokstudio
from tests.support.corpus import as_csv, documents, saved, segments
from tests.support.remote import ROWS, SHARDS, as_parquet, card, places, shard, shards, texts
from tokstudio import Corpus, Recipe, Source, TokstudioError
from tokstudio.corpus.errors import CorpusError, DamagedError
from tokstudio.corpus.files.listing import list_files
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.sources import Visit
from tokstudio.errors import Cancelled
from tokstudio.hub import fetched, ranges, waiting
from tokstudio.hub.errors import Busy, HubUnavailable, NotOnHub, SignInNeeded
from tokstudio.progress import Progress
from tokstudio.runs.store import RunStore
from tokstudio.workflows.open import open_tokenizer
from tokstudio.workflows.queries.remote import first_rows
from tokstudio.workflows.queries.survey import survey

NAME = "hf://datasets/ada/web"
KINDS = ("parquet", "jsonl", "json.gz", "txt")
REAL_PAUSE = waiting.pause


def publish(hub, extension, count=SHARDS):
    return hub.add("ada/web", shards(extension, count), kind="dataset")


def train(*sources, **options):
    return tokstudio.train(Recipe.from_preset(corpus=sources, vocab_size=300, **options))


def packed(name):
    """A few documents in a format that needs more than reading from the start."""
    rows, out = texts(0)[:300], io.BytesIO()
    table = as_csv([["text"], *zip(rows)]).encode()
    match name.partition(".")[2]:
        case "zip":
            with zipfile.ZipFile(out, "w") as archive:
                archive.writestr("b.csv", table)
                archive.writestr("a.parquet", shard(1, "parquet"))
        case "tar.gz":
            with tarfile.open(None, "w:gz", out) as archive:
                for member, data in (("a.csv", table), ("b.html", b"<p>The heron waits.</p>")):
                    (info := tarfile.TarInfo(member)).size = len(data)
                    archive.addfile(info, io.BytesIO(data))
        case "xlsx":
            book = openpyxl.Workbook()
            for text in ("text", *rows):
                book.active.append([text])
            book.save(out)
        case "arrow":
            with pa.ipc.new_file(out, (columns := pa.table({"text": rows})).schema) as writer:
                writer.write_table(columns, 50)
        case "csv.xz":
            return lzma.compress(table, preset=0)
        case "txt.bz2":
            return bz2.compress(table)
        case extension:
            return shard(0, extension)
    return out.getvalue()


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize(
    "extension", [*KINDS, "zip", "tar.gz", "xlsx", "arrow", "csv.xz", "txt.bz2"]
)
def test_a_remote_file_reads_as_a_local_one(hub, tmp_path, monkeypatch, extension, has_ranges):
    monkeypatch.setattr(ranges, "PIECE_BYTES", 300_000)
    hub.has_ranges, data = has_ranges, packed(name := f"my text.{extension}")
    url, path = hub.host(name, data), saved(tmp_path / name, data)
    assert documents(url) == documents(path)
    if has_ranges:
        assert hub.fetched() <= len(data) + 1
    hub.fetched()
    records = [(list(r.batches()), r.record)[1] for r in map(Reader, map(Corpus.of, (url, path)))]
    assert records[0].details() == records[1].details()
    assert hub.fetched() <= (1 if has_ranges else len(data))  # The probe for ranges.


def test_only_the_text_column_is_fetched(hub):
    size = sum(map(len, publish(hub, "parquet", 2).files.values()))
    assert segments(NAME) == texts(0) + texts(1)
    assert hub.fetched() < 0.52 * size


@pytest.mark.parametrize("extension", KINDS)
def test_a_survey_and_first_rows_fetch_little(hub, extension):
    times = 1 if extension == "parquet" else 5
    large = [shard(n, extension) * times for n in range(2)]
    many = {f"{n}.{extension}": large[n % 2] for n in range(100)}
    hub.add("ada/web", many, kind="dataset")
    assert first_rows(Source.parse(NAME))[0] == texts(0)[0][:400] + "…"
    assert hub.fetched() < 2_500_000
    (facts,) = survey(Corpus.of(NAME)).sources
    assert hub.fetched() < 5_000_000
    assert (facts.files, facts.size) == (100, sum(map(len, many.values())))
    assert facts.text_bytes == pytest.approx(100 * times * len("".join(texts(0))), rel=0.5)
    assert extension != "parquet" or [each.name for each in facts.candidates] == ["page", "text"]


@pytest.mark.parametrize("extension", KINDS)
def test_a_sample_comes_from_all_over_and_fetches_at_most_three_times_its_size(hub, extension):
    publish(hub, extension)
    size = 2_500_000 if extension.endswith("gz") else 600_000
    options = {"sample_bytes": size, **({"documents": "line"} if extension == "txt" else {})}
    result = train(NAME, **options)
    assert hub.fetched() <= 3 * size
    assert result.record.corpus.text_bytes == pytest.approx(size, rel=0.1)
    assert "had no need of the other" in result.record.corpus.summary()
    sample = [text.removesuffix("\n") for text in segments(NAME, **options)]
    assert sample == [texts(number)[row] for number, row in sorted(set(places(sample)))]
    assert len({number for number, _ in places(sample)}) >= 3
    assert extension.endswith("gz") or max(row for _, row in places(sample)) > ROWS // 2
    assert train(NAME, **options).trained == result.trained
    assert tokstudio.train(result.record.recipe, cache=False).trained == result.trained
    assert hub.fetched() == 0
    assert documents(NAME, **options) == segments(NAME, **options)
    assert set(segments(NAME, seed=1, **options)) != set(segments(NAME, **options))


def test_the_same_text_is_chosen_whatever_is_kept_and_whoever_asks(hub, tmp_path, monkeypatch):
    publish(hub, "parquet")
    corpus = Corpus.of(NAME, sample_bytes="400KB", held_out=0.2, seed=3)
    trained, held = segments(corpus), segments(corpus, "held_out")
    assert held and not set(trained) & set(held)
    assert set(segments(corpus.thinned(50_000))) < set(trained)
    result = tokstudio.train(Recipe.from_preset(corpus=corpus, vocab_size=300))
    fetched.clear_fetched()
    monkeypatch.setenv(fetched.SWITCH, "0")
    assert documents(corpus) == trained
    tokstudio.encode(result, corpus, tmp_path / "out.parquet", max_length=5000)
    pages = pa.parquet.read_table(tmp_path / "out.parquet")["page"].to_pylist()
    assert [page[::-1] for page in pages] == trained
    assert fetched.fetched_size() == 0


def test_each_source_has_its_share_of_a_sample(hub, tmp_path):
    publish(hub, "jsonl", 4)
    local = saved(tmp_path / "local.jsonl", shard(5, "jsonl"))
    numbers = [number for number, _ in places(segments([NAME, local], sample_bytes="500KB"))]
    assert numbers.count(5) / len(numbers) == pytest.approx(0.2, abs=0.03)


def test_a_large_share_is_the_sample_of_the_same_files_on_disk(hub, tmp_path):
    publish(hub, "jsonl", 1)
    local = saved(tmp_path / "local.jsonl", shard(0, "jsonl"))
    assert segments(NAME, sample_bytes="1500KB") == segments(local, sample_bytes="1500KB")


def test_a_file_that_cannot_be_cut_is_drawn_whole(hub):
    files = {f"{n}.csv": as_csv([["text"], *zip(texts(n, 100))]) for n in range(30)}
    hub.add("ada/web", files, kind="dataset")
    assert len({number for number, _ in places(segments(NAME, sample_bytes="300KB"))}) == 4
    assert len(hub.served) == 4


def test_large_row_groups_give_their_first_rows(hub, monkeypatch):
    monkeypatch.setattr("tokstudio.corpus.drawing._LEAST_OF_A_GROUP", 100_000)
    small_pages = {"data_page_size": 20_000, "use_dictionary": False, "write_batch_size": 16}
    files = {f"{n}.parquet": as_parquet({"text": texts(n)}, **small_pages) for n in range(SHARDS)}
    hub.add("ada/web", files, kind="dataset")
    sample = segments(NAME, sample_bytes="1MB")
    assert hub.fetched() <= 3_000_000 and len(hub.requests) < 100
    assert len("".join(sample)) == pytest.approx(1_000_000, rel=0.1)
    assert len({number for number, _ in places(sample)}) >= SHARDS - 1
    assert documents(NAME, sample_bytes="1MB") == sample


@pytest.mark.parametrize(("extension", "has_ranges"), [("json.gz", True), ("jsonl", False)])
def test_the_start_of_a_lone_file_does_not_stand_for_it(hub, extension, has_ranges):
    hub.has_ranges = has_ranges
    url = hub.host(f"sorted.{extension}", b"".join(shard(n, extension) for n in range(4)))
    assert {number for number, _ in places(segments(url, sample_bytes="50KB"))} == {0, 1, 2, 3}


def test_four_subsets_one_pattern_and_a_tiny_sample(hub, cli, tmp_path):
    names = ("de", "en", "fr", "nl")
    files = {f"{name}/train.jsonl": shard(n, "jsonl") for n, name in enumerate(names)}
    about = card(*({"config_name": name, "data_files": f"{name}/*"} for name in names))
    hub.add("ada/web", files | {"README.md": about}, kind="dataset")
    options = ("-o", tmp_path, "--force", "--vocab-size", 300)
    assert cli("train", NAME, "--include", "fr", "--sample", "3KB", *options).code == 0
    assert set(hub.served) == {"README.md", "fr/train.jsonl"} and hub.fetched() < 30_000
    ran = cli("train", NAME, "--subset", "de", "--subset", "nl", "--account", *options)
    assert "Fetching about 3.97 MB" in ran.err
    assert all(f"ada/web ({name}): Found 1 file" in ran.out for name in ("de", "nl"))
    assert set(hub.served) == {"de/train.jsonl", "nl/train.jsonl"}
    assert "of remote sources" in cli("cache", "--clear").out and not fetched.fetched_size()


def test_what_the_disk_cannot_hold_is_refused(hub, cli, tmp_path, monkeypatch):
    publish(hub, "jsonl")
    monkeypatch.setattr(fetched, "room", lambda: 5_000_000)
    ran = cli("train", NAME, "-o", tmp_path)
    assert ran.code == 1 and "room for 5" in ran.err and "--sample" in ran.err
    assert hub.fetched() < 2_000_000
    assert segments(NAME, sample_bytes="1MB")
    monkeypatch.setenv(fetched.SWITCH, "0")
    assert len(segments(NAME)) == SHARDS * ROWS


def test_a_run_and_an_export_keep_to_their_commit(hub, cli, tmp_path):
    repo = hub.add("ada/web", {"a.txt": "\n".join(texts(0, 50))}, kind="dataset")
    assert cli("train", NAME, "-o", tmp_path / "first", "--vocab-size", 300).code == 0
    (run,) = RunStore().runs()
    assert run.record.recipe.corpus.sources[0].revision == repo.sha
    repo.revisions["old"], repo.files = repo.files, {"a.txt": "\n".join(texts(1, 50)).encode()}
    first = open_tokenizer(tmp_path / "first")
    exported = Recipe.load(next((tmp_path / "first").glob("*.toml")))
    hub.requests.clear()
    again = tokstudio.train(exported)
    assert again.trained.ids == first.ids and hub.requests == []
    fetched.clear_fetched()
    assert tokstudio.train(run.record.recipe, cache=False).trained == again.trained
    assert train(NAME).trained != again.trained
    extended = tokstudio.extend(again, NAME, 10)
    assert extended.record.recipe.corpus.sources[0].revision == repo.sha


def test_an_export_from_an_address_is_trained_again_on_a_copy(hub, tmp_path):
    text = "\n".join(texts(0, 50))
    first = train(hub.host("a.txt", text))
    first.save_pretrained(tmp_path)
    saved(tmp_path / "a.txt", text)
    again = tokstudio.train(Recipe.load(tmp_path / "tokstudio-recipe.toml"))
    assert again.trained == first.trained and again.record.notes == first.record.notes


def test_a_sample_of_an_address_is_drawn_again_from_that_address(hub, cli, tmp_path):
    url, first = hub.host("a.jsonl", shard(0, "jsonl")), tmp_path / "first"
    assert cli("train", url, "--sample", "300KB", "--vocab-size", 400, "-o", first).code == 0
    assert "give the sources again" in (first / "README.md").read_text(encoding="utf-8")
    recipe = first / "tokstudio-recipe.toml"
    assert cli("train", url, "--recipe", recipe, "-o", tmp_path / "again").code == 0
    assert open_tokenizer(tmp_path / "again").ids == open_tokenizer(first).ids


def test_a_fingerprint_needs_no_data(hub):
    repo, url = publish(hub, "jsonl", 2), hub.host("a.txt", "one")
    corpus = Corpus.of([NAME, url], sample_bytes="100KB")
    prints = [Reader(corpus).fingerprint()]
    repo.files["README.md"] = b"Only the card is new."
    prints.append(Reader(corpus).fingerprint())
    repo.files[min(shards("jsonl", 2))] = shard(3, "jsonl")
    prints.append(Reader(corpus).fingerprint())
    hub.host("a.txt", "two")
    prints.append(Reader(corpus).fingerprint())
    assert prints[0] == prints[1] and len(set(prints)) == 3
    assert hub.fetched() == 4  # One byte each time, to ask the web server for a range.


def test_without_an_etag_nothing_stale_is_read(hub):
    hub.has_etags = False
    url = hub.host("a.txt", "one")
    before = documents(url), Reader(Corpus.of(url)).fingerprint()
    hub.host("a.txt", "two")
    assert (before[0], documents(url)) == (["one"], ["two"])
    assert Reader(Corpus.of(url)).fingerprint() != before[1]


def test_a_file_that_changes_meanwhile_is_an_error_and_is_not_kept(hub, monkeypatch):
    url = hub.host("a.txt", old := shard(0, "txt"))
    reader = Reader(Corpus.of(url))
    reader.fingerprint()
    hub.host("a.txt", old.upper())
    with pytest.raises(CorpusError, match=r"a\.txt changed"):
        list(reader.batches())
    hub.host("a.txt", old)
    assert documents(url) == [old.decode()]


def test_a_damaged_file_and_a_damaged_cache(hub):
    for cut in (3, 10_000):
        with pytest.raises(DamagedError, match=r"web/a\.parquet is cut off"):
            documents(hub.host("a.parquet", shard(0, "parquet")[:cut]))
    publish(hub, "jsonl", 1)
    documents(NAME)
    for path in fetched.fetched_folder().glob("*/*"):
        path.write_bytes(path.read_bytes()[:-1])
    assert documents(NAME) == texts(0)


@pytest.mark.parametrize("fault", ["drop", 503, "offline"])
def test_what_was_fetched_works_without_the_hub(hub, monkeypatch, fault):
    publish(hub, "parquet", 2)
    sample = segments(NAME, sample_bytes="100KB")
    if fault == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    else:
        hub.fail(fault)
    assert segments(NAME, sample_bytes="100KB") == sample
    with pytest.raises(HubUnavailable):
        segments(NAME)


def test_a_copy_in_the_hubs_cache_is_not_fetched_again(hub):
    (name,) = publish(hub, "parquet", 1).files
    hf_hub_download("ada/web", name, repo_type="dataset")
    hub.fetched()
    assert documents(NAME) == texts(0) and hub.fetched() == 0


@pytest.mark.parametrize("path", ["", "/tree", "/resolve", "/web"])
@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [(503, {}, 1), (429, {"RateLimit": '"resolvers";r=0;t=7'}, 8), (429, {"Retry-After": 20}, 21)],
)
def test_a_busy_moment_is_waited_out(hub, path, status, headers, wait):
    text = f"{path} {status} {wait}"  # The client remembers the listing of a commit.
    hub.add("ada/busy", {"a.txt": text}, kind="dataset")
    source = hub.host("a.txt", text) if path == "/web" else "hf://datasets/ada/busy"
    hub.fail(status, path, once=True, **headers)
    assert documents(source) == [text] and hub.fault is None
    # fsspec asks again at once, and in another way, if its first question about a file fails.
    assert hub.waits == [wait] * (path != "/web")


def test_a_server_that_stays_busy_is_given_up(hub):
    publish(hub, "txt", 1)
    hub.fail(502, "/resolve")
    with pytest.raises(Busy, match=r"busy \(HTTP 502\)"):
        documents(NAME)
    assert hub.waits == list(waiting.AT_LENGTH)


@pytest.mark.parametrize("path", ["", "/resolve"])
@pytest.mark.parametrize("fault", [429, "hang"])
def test_a_wait_shows_progress_and_can_be_cancelled(hub, monkeypatch, path, fault):
    monkeypatch.setattr(waiting, "pause", REAL_PAUSE)
    publish(hub, "parquet", 1)
    hub.fail(fault, path, **{"Retry-After": 600})
    updates = []

    def cancelled():
        if fault == "hang":
            return any(path in request for request in hub.requests)
        return any((each.stage, each.total) == (waiting.WAITING, 601) for each in updates)

    progress = Progress(updates.append, cancelled=cancelled)
    with pytest.raises(Cancelled):
        list(Reader(Corpus.of(NAME), progress=progress).batches())


@pytest.mark.parametrize("extension", ["parquet", "json.gz"])
def test_a_line_that_keeps_breaking_still_gets_through(hub, extension):
    (data,) = publish(hub, extension, 1).files.values()
    hub.breaks_after = 30_000
    assert segments(NAME) == texts(0) and hub.waits
    assert hub.fetched() < 1.6 * len(data)


def test_a_job_that_was_stopped_goes_on_where_it_was(hub, monkeypatch):
    monkeypatch.setattr(ranges, "PIECE_BYTES", 100_000)
    (data,) = publish(hub, "jsonl", 1).files.values()
    progress = Progress(cancelled=lambda: fetched.fetched_size() > len(data) // 2)
    monkeypatch.setattr("tokstudio.corpus.files.streams.BLOCK_BYTES", 100_000)
    with pytest.raises(Cancelled):
        list(Reader(Corpus.of(NAME), progress=progress).batches())
    kept = fetched.fetched_size()
    assert documents(NAME) == texts(0)
    assert kept < len(data) <= hub.fetched() <= len(data) + 800_000


def test_a_gated_dataset_says_how_to_get_access(hub):
    publish(hub, "parquet", 1).gated = True
    with pytest.raises(SignInNeeded, match=rf"gated.*{hub.url}/datasets/ada/web.*hf auth login"):
        documents(NAME)
    hub.sign_in()
    assert documents(NAME) == texts(0)


def test_the_hubs_token_goes_to_no_other_address(hub, monkeypatch):
    from tests.support.hub import _Handler

    hub.sign_in()
    roles, answer = [], _Handler.web_file
    monkeypatch.setattr(
        _Handler, "web_file", lambda h, name: roles.append(h.role) or answer(h, name)
    )
    assert documents(hub.host("a.txt", "one")) == ["one"] and set(roles) == {None}


def test_another_process_opens_a_listed_file(hub):
    publish(hub, "parquet", 1)
    (file,) = list_files(visit := Visit(Corpus(), Source.parse(NAME)))
    code = """import pickle, sys
from tokstudio.corpus.files.streams import opened
from tokstudio.corpus.formats.choice import read_file
file, visit = pickle.load(sys.stdin.buffer)
with opened(file, lambda _: None) as tracked:
    print(sum(rows.documents for rows in read_file(tracked, visit)))"""
    job = pickle.dumps((file.unkept(), Visit(visit.corpus, visit.source)))
    ran = subprocess.run([sys.executable, "-c", code], input=job, capture_output=True, check=True)
    assert (int(ran.stdout), ran.stderr, fetched.fetched_size()) == (ROWS, b"", 0)


@pytest.mark.parametrize(
    ("given", "public"),
    [
        ("https://ada:SECRET@host/a.txt", "https://host/a.txt"),
        ("HTTPS://SECRET@host:8443/a@b.txt?sig=SECRET#SECRET", "https://host:8443/a@b.txt"),
        ("https://host:8443/a@b.txt?SECRET::2", "https://host:8443/a@b.txt"),
        ("s3://KEY:SEC/RET+SECRET@bucket/a?.txt?token=SECRET", "s3://bucket/a?.txt"),
        ("az://box/a.txt?sig=SECRET", "az://box/a.txt"),
    ],
)
def test_a_source_keeps_its_secret_to_itself(given, public):
    recipe = Recipe.from_preset(corpus=given).updated({"corpus.sources.0.weight": 3})
    (source,) = pickle.loads(pickle.dumps(recipe)).corpus.sources
    assert (source.kind, source.location) == ("url", public) and "SECRET" in source.secret_url
    assert "SEC" not in recipe.to_toml() + repr(recipe) + recipe.model_dump_json()


def test_no_signature_or_password_is_written_anywhere(hub, cli, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("TOKSTUDIO_HOME", str(tmp_path / "home"))
    hub.web_query = "X-Amz-Credential=SECRET%2Fa&X-Amz-Signature=SECRET"
    public = hub.host("clients/a.txt", "\n".join(texts(0, 50)))
    url = f"{public.replace('://', '://ada:SECRET@')}?{hub.web_query}"
    runs = [
        cli("train", url, "-o", tmp_path / "out", "--vocab-size", 300, "--account"),
        cli("encode", tmp_path / "out", url, "-o", tmp_path / "a.parquet", "--max-length", 99),
        cli(
            "encode",
            tmp_path / "out",
            url,
            "-o",
            tmp_path / "b.parquet",
            "--max-length",
            99,
            "--as-code",
        ),
        cli("compare", tmp_path / "out", "--corpus", url, "--json"),
    ]
    assert [ran.code for ran in runs] == [0] * 4, runs
    said = [ran.out + ran.err for ran in runs]
    for fault in (403, 404, 418, 500, "drop"):
        hub.fail(fault)
        with pytest.raises(TokstudioError, match=r"a\.txt") as caught:
            documents(url)
        said += traceback.format_exception(caught.value)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if b"SECRET" in path.read_bytes() + bytes(path)]
    assert "SECRET" not in "".join(said) + caplog.text
    assert not [path for path in (tmp_path / "out").iterdir() if b"clients" in path.read_bytes()]
    hub.requests.clear()
    with pytest.raises(CorpusError, match="Give the whole address again"):
        tokstudio.train(next(iter(RunStore().runs())).record.recipe)
    assert hub.requests == []


def test_addresses_that_lead_nowhere(hub):
    with pytest.raises(NotOnHub, match=r"nothing at http://.*/web/none\.txt"):
        documents(f"{hub.url}/web/none.txt")
    with pytest.raises(TokstudioError, match="kind of address"):
        documents("ftp://127.0.0.1/a.txt")
    assert hub.waits == []
    page = Source.parse("https://huggingface.co/datasets/ada/web/blob/v1/en/a%20b.txt?x=1")
    assert page == Source(kind="hub", location="ada/web/en/a b.txt", revision="v1")
