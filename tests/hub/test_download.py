import logging
import threading
from types import SimpleNamespace

import pytest
from huggingface_hub import close_session, constants, get_session

from tests.support.corpus import documents, saved
from tokstudio.corpus.reader import Reader
from tokstudio.errors import Cancelled
from tokstudio.hub.download import model_config, tokenizer_files
from tokstudio.hub.errors import HubError, HubUnavailable, NotOnHub
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

MODEL = {"tokenizer.json": "{}", "config.json": "[]", "model.safetensors": "…", "custom.py": "…"}
BUSY = [(503, {}), (429, {"RateLimit": '"resolvers";r=0;t=7'})]
DATASET = {
    "README.md": "About",
    "dataset_infos.json": "{}",
    "en/train-1.jsonl": "b" * 10,
    "en/train-0.jsonl": "a" * 20,
    "en/test-0.jsonl": "c",
    "english/constraints.txt": "d",
}


def by_names(name, progress=SILENT):
    """The texts of a dataset whose files are chosen as a recipe of format 1 chooses them."""
    corpus = Corpus.of([Source(kind="hub", location=name, by_names=True)], format="text")
    return [text for batch in Reader(corpus, progress=progress).batches() for text in batch.texts()]


def test_only_tokenizer_files_are_fetched(hub):
    hub.add("ada/model", MODEL)
    folder = tokenizer_files("ada/model")
    assert {path.name for path in folder.iterdir()} == {"tokenizer.json", "config.json"}
    assert model_config("ada/model").read_text() == "[]"


def test_a_private_repository_needs_a_login(hub):
    hub.add("ada/model", MODEL, private=True)
    with pytest.raises(NotOnHub, match="no model ada/model, or it is private"):
        tokenizer_files("ada/model")
    hub.sign_in()
    assert (tokenizer_files("ada/model") / "tokenizer.json").exists()


def test_a_refused_download_does_not_ask_for_write_access(hub):
    hub.fail(403)
    with pytest.raises(HubError, match=r"denied access.*accept its terms"):
        tokenizer_files("ada/model")


def test_a_repository_without_a_model_config(hub):
    hub.add("ada/bare", {"tokenizer.json": "{}"})
    with pytest.raises(HubError, match=r"no config\.json"):
        model_config("ada/bare")


@pytest.mark.parametrize("fault", ["drop", 503, "offline"])
def test_only_what_is_cached_works_without_the_hub(hub, monkeypatch, fault):
    hub.add("ada/model", MODEL)
    hub.add("ada/other", MODEL)
    hub.add("ada/text", DATASET, kind="dataset")
    folder, files = tokenizer_files("ada/model"), by_names("ada/text/en")
    if fault == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    else:
        hub.fail(fault)
    assert tokenizer_files("ada/model") == folder
    assert by_names("ada/text/en") == files
    with pytest.raises(HubUnavailable):
        tokenizer_files("ada/other")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("ada/text", ["a" * 20, "b" * 10]),
        ("ada/text/english", ["d"]),
        ("ada/text/en/test-0.jsonl", ["c"]),
    ],
)
def test_a_dataset_gives_its_training_split_or_the_part_named(hub, name, contents):
    hub.add("ada/text", DATASET, kind="dataset")
    updates = []
    assert by_names(name, Progress(updates.append)) == contents
    assert (updates[0].done, updates[0].total) == (0, len("".join(contents)))


def test_a_dataset_without_data_files(hub):
    hub.add("ada/script", {"load.py": "…"}, kind="dataset")
    with pytest.raises(HubError, match="no data files"):
        by_names("ada/script")


def test_cancel_does_not_wait_for_a_server_that_hangs(hub):
    hub.fail("hang")
    with pytest.raises(Cancelled):
        tokenizer_files("ada/model", Progress(cancelled=lambda: bool(hub.requests)))


@pytest.mark.parametrize(("status", "headers"), BUSY)
def test_the_first_request_about_a_tokenizer_outlasts_a_busy_moment(hub, status, headers):
    hub.add("ada/model", MODEL)
    hub.fail(status, once=True, **headers)
    assert (tokenizer_files("ada/model") / "tokenizer.json").exists()
    assert hub.waits == [8 if headers else 1]


@pytest.mark.parametrize("path", ["/tree", "/resolve"])
@pytest.mark.parametrize(("status", "headers"), BUSY)
def test_a_download_outlasts_a_busy_moment(hub, path, status, headers):
    name = f"ada/busy-{status}-{path[1:]}"  # The client remembers the listing of a name.
    hub.add(name, DATASET, kind="dataset")
    hub.fail(status, path, once=True, **headers)
    assert by_names(name) == ["a" * 20, "b" * 10]
    assert hub.fault is None
    if path == "/tree":
        assert hub.waits == [8 if headers else 1]


@pytest.mark.parametrize("new_client", [False, True])
def test_nothing_is_sent_after_cancel_during_a_wait(hub, monkeypatch, new_client):
    asleep, awake = threading.Event(), threading.Event()

    def sleep(_):
        if new_client:  # As the library does after a failed connection.
            close_session()
        asleep.set()
        awake.wait()
        threading.Event().wait(0.5 * new_client)

    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=sleep))
    hub.add(name := f"ada/cancelled-{new_client}", MODEL)
    hub.fail(503, "/tree", once=True)
    with pytest.raises(Cancelled):
        tokenizer_files(name, Progress(cancelled=asleep.is_set))
    sent = list(hub.requests)
    awake.set()
    join_calls()
    assert hub.requests == sent


def join_calls():
    for thread in threading.enumerate():
        if thread.name == "hub":
            thread.join()


def test_the_hosts_client_is_left_as_it_was(hub, monkeypatch):
    def state():
        level = logging.getLogger("huggingface_hub").level
        hooks = list(get_session().event_hooks["request"])
        return get_session(), hooks, level, constants.HF_HUB_DISABLE_TELEMETRY

    join_calls()
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    hub.add("ada/model", MODEL)
    before = state()
    tokenizer_files("ada/model")
    assert state() == before
    assert not any("agent" in request for request in hub.requests)


def test_a_dataset_and_a_folder_agree_on_what_is_data(hub, tmp_path):
    clutter = ["dataset_info.json", "dataset_infos.json", "state.json", "cache-1.arrow"]
    files = {"A.TXT": "a", "b.smi": "CC", "__MACOSX/c.txt": "c"} | dict.fromkeys(clutter, "{}")
    hub.add("ada/mixed", files, kind="dataset")
    for name, content in files.items():
        saved(tmp_path / name, content)
    assert documents("hf://datasets/ada/mixed", include="*") == documents(tmp_path) == ["a", "CC"]
