import logging
import pickle
import sys
import threading
import traceback
from dataclasses import replace
from io import StringIO

import pytest
from huggingface_hub import ModelCard, constants, get_token
from transformers import AutoTokenizer

from tests.support.exports import TEXT, contents, small_result
from tests.support.hub import LARGE_FILE, ORGANISATION, READ_TOKEN, SCOPED_TOKEN, WRITE_TOKEN
from tests.support.json_edits import json_of, rewritten
from tests.support.recipes import trained_on
from tokstudio import push
from tokstudio.errors import Cancelled
from tokstudio.hub.errors import HubError, HubUnavailable, NotOnHub, SignInNeeded
from tokstudio.hub.names import Account, clean_token
from tokstudio.progress import Progress
from tokstudio.publish.push_plan import PushRefused
from tokstudio.workflows.push import carry_out, plan_push, sign_in

REPO = "ada/words"


@pytest.fixture
def folder(tmp_path, hub):
    hub.sign_in()
    return small_result().save_pretrained(tmp_path / "export")


@pytest.fixture
def leaky(tmp_path, hub):
    hub.sign_in()
    steps = [{"type": "WhitespaceSplit"}]
    result = trained_on("write to grace@example.com today " * 2, "wordlevel", pre_tokenizers=steps)
    return result.save_pretrained(tmp_path / "leaky")


def writes(hub):
    return [request for request in hub.requests if request.startswith(("POST", "PUT"))]


def test_one_private_commit_of_the_tokenizer_alone(hub, tmp_path):
    hub.sign_in()
    result = replace(small_result(chat="chatml"), attachments={"id_map.json": "[]"})
    exported = contents(result.save_pretrained(tmp_path))
    for stray in (".env", "corpus.txt", "vocab.txt", "model.safetensors"):
        (tmp_path / stray).write_text("private")
    pushed = push(tmp_path, "words")

    repo = hub.repo(REPO)
    assert (pushed.url, repo.private, repo.commits) == (f"{hub.url}/{REPO}", True, 1)
    assert repo.files.keys() == exported.keys() | {".gitattributes"}
    assert b'from_pretrained("ada/words")' in repo.files["README.md"]
    loaded = AutoTokenizer.from_pretrained(REPO)
    assert loaded(TEXT[:2000])["input_ids"] == result.tokenizer.encode(TEXT[:2000]).ids
    assert loaded.chat_template == result.trained.chat_template

    assert "already holds" in push(tmp_path, REPO).summary
    assert repo.commits == 1


# The client passes a large file to httpx2 in a way that the latter has deprecated.
@pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")
def test_a_tokenizer_over_ten_megabytes(hub, tmp_path):
    result = small_result("wordlevel")
    model = dict(json_of(result.trained)["model"])
    words = [*model["vocab"], *(f"{n}{'-' * 1000}" for n in range(LARGE_FILE // 1000))]
    model["vocab"] = {word: number for number, word in enumerate(words)}
    large = replace(
        result, trained=rewritten(result.trained, json_of(result.trained) | {"model": model})
    )
    push(large.save_pretrained(tmp_path), f"{ORGANISATION}/large", token=WRITE_TOKEN, private=False)

    assert len(hub.large_files) == 1
    loaded = AutoTokenizer.from_pretrained(f"{ORGANISATION}/large")
    assert len(loaded) == len(words)
    assert loaded(TEXT[:500])["input_ids"] == large.tokenizer.encode(TEXT[:500]).ids
    again = plan_push(tmp_path, f"{ORGANISATION}/large", token=WRITE_TOKEN, private=False)
    assert again.changes.written == ()


@pytest.mark.parametrize("options", [{}, {"pull_request": True}, {"force": True}])
def test_asking_for_private_never_publishes(hub, folder, options):
    hub.add(REPO, {})
    with pytest.raises(PushRefused, match="exists and is public"):
        push(folder, REPO, **options)
    assert writes(hub) == []


@pytest.mark.parametrize("existed", [False, True])
def test_nor_if_the_repository_turns_public_after_the_plan(hub, folder, existed):
    if existed:
        hub.add(REPO, {}, private=True)
    plan = plan_push(folder, REPO)
    repo = hub.add(REPO, {})
    with pytest.raises(PushRefused, match="exists and is public"):
        carry_out(plan)
    assert repo.files == {}


def test_a_private_repository_stays_private(hub, folder):
    hub.add(REPO, {}, private=True)
    assert push(folder, REPO, private=False).summary == "Uploaded to ada/words (private)."


def test_an_earlier_tokenizer_goes_after_a_yes_and_the_rest_stays(hub, folder):
    kept = {"README.md": b"My model", "config.json": b"{}", "model.safetensors": b"weights"}
    earlier = dict.fromkeys(["tokenizer.json", "vocab.json", "added_tokens.json"], b"{}")
    repo = hub.add(REPO, kept | earlier, private=True)
    with pytest.raises(PushRefused, match=r"Replaces tokenizer\.json\. Removes added_tokens"):
        push(folder, REPO)
    assert writes(hub) == []

    plan = plan_push(folder, REPO)
    repo.files["notes.txt"] = b"added meanwhile"
    with pytest.raises(PushRefused, match="changed a moment ago"):
        carry_out(plan)

    push(folder, REPO, force=True)
    assert kept.items() <= repo.files.items()
    assert repo.files.keys() - kept.keys() - contents(folder).keys() == {
        "TOKENIZER.md",
        "notes.txt",
    }


def test_our_own_card_is_updated(hub, folder):
    push(folder, REPO)
    push(small_result("bert").save_pretrained(folder, force=True), REPO, force=True)
    assert b"# WordPiece" in hub.repo(REPO).files["README.md"]


def test_a_readme_about_something_else_is_not_uploaded(hub, tmp_path):
    hub.sign_in()
    (tmp_path / "README.md").write_text("Private notes")
    push(small_result().save_pretrained(tmp_path), REPO)
    assert not any(b"Private notes" in data for data in hub.repo(REPO).files.values())


def test_a_pull_request_leaves_the_repository_as_it_is(hub, folder):
    with pytest.raises(NotOnHub):
        push(folder, "babbage/model", pull_request=True)
    repo = hub.add("babbage/model", {"tokenizer.json": "{}"})
    with pytest.raises(SignInNeeded, match="denied access"):
        push(folder, "babbage/model", private=False, force=True)
    pushed = push(folder, "babbage/model", private=False, pull_request=True)
    assert pushed.url.endswith("/discussions/1")
    assert repo.files == {"tokenizer.json": b"{}"}
    assert repo.pull_requests[0]["tokenizer.json"] == (folder / "tokenizer.json").read_bytes()


def test_a_model_that_would_override_the_pipeline_needs_a_yes(hub, folder):
    hub.add(REPO, {"config.json": '{"model_type": "qwen2"}'}, private=True)
    with pytest.raises(PushRefused, match="qwen2 model"):
        push(folder, REPO)


def test_what_looks_like_a_secret_stops_a_push(hub, leaky):
    with pytest.raises(PushRefused, match=r"grace@example\.com"):
        push(leaky, REPO, force=True)
    assert writes(hub) == []
    push(leaky, REPO, allow_secrets=True)
    assert hub.repo(REPO).commits == 1


@pytest.mark.parametrize(
    ("preset", "line", "shown"),
    [
        ("bytelevel", "山田太郎さんは来月から大阪の病院に入院する予定です", "大阪の病院"),
        ("superword", "Jonathan Abernathy misappropriated pensions", "Abernathy misappropriated"),
        ("bytelevel", "key sk-E36PJnfY3WRAshAJ56zgVTbBQb47Seewbva8Ye3mmP6hawbL", "zgVTbBQb"),
        ("gpt2", "id AKIAVGQK77GSK65SXVL5", "AKIAVGQK"),
        ("unigram", "key 790db3ffadf425f47d2746f60ed507a711b8a465", "47d2746f"),
    ],
)
def test_so_does_a_whole_line_or_a_key_in_parts(hub, tmp_path, preset, line, shown):
    hub.sign_in()
    for text, asks in ((TEXT, False), (TEXT + f"\n{line}\n" * 3, True)):
        trained_on(
            text, preset, **({} if preset == "unigram" else {"min_frequency": 2})
        ).save_pretrained(tmp_path, force=True)
        secrets = plan_push(tmp_path, REPO).secrets
        assert bool(secrets) == any(shown in secret for secret in secrets) == asks


@pytest.mark.parametrize(
    ("fault", "path", "message"),
    [
        (403, "/create", "denied access"),
        (429, "/whoami", "too many requests"),
        (429, "/preupload", "too many requests"),
        (500, "/commit", "HTTP 500"),
        (502, "/validate-yaml", "HTTP 502"),
        (503, "/tree", "HTTP 503"),
        ("drop", "", "could not be reached"),
        ("hang", "/api/models", "did not answer in time"),
        ("hang", "/commit", "did not answer in time"),
    ],
)
def test_a_failure_is_plain_and_a_retry_works(hub, folder, monkeypatch, fault, path, message):
    before = contents(folder)
    hub.fail(fault, path)
    with monkeypatch.context() as patch, pytest.raises(HubError, match=message):
        if fault == "hang":
            patch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.4)
        push(folder, REPO)
    assert contents(folder) == before
    hub.recover()
    push(folder, REPO)
    assert hub.repo(REPO).commits == 1


def test_a_licence_that_only_the_hub_rejects_leaves_no_repository(hub, tmp_path):
    hub.sign_in()
    with pytest.raises(HubError, match=r"not a known licence\. Correct its licence"):
        push(small_result(license="zlib").save_pretrained(tmp_path), REPO)
    assert hub.repos == {}


def test_a_licence_and_languages_are_written_as_the_hub_spells_them(hub, tmp_path):
    hub.sign_in()
    result = small_result(license="MIT", languages=("zh-CN", "zh_TW", "Hindi", "NO", "yue"))
    push(result.save_pretrained(tmp_path), REPO)
    stated = ModelCard(hub.repo(REPO).files["README.md"].decode()).data
    assert (stated.license, stated.language) == ("mit", ["zh", "hi", "no", "yue"])
    assert stated["language_bcp47"] == ["zh-CN", "zh-TW"]


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("license: MIT", "no licence 'MIT'. Use mit."),
        ("license: apache2.0", "Use apache-2.0."),
        ("license: mine", "Use other."),
        ("language:\r\n- no\r\n- zh-CN", "'zh-CN' is not an ISO 639 code"),
        ("language: qq", "'qq' is not an ISO 639 code"),
    ],
)
def test_a_dry_run_finds_what_the_hub_would_reject_in_a_card(hub, folder, cli, top, message):
    (folder / "README.md").write_text(f"---\n{top}\n---\nEdited")
    ran = cli("push", folder, REPO, "--dry-run")
    assert ran.code == 1 and message in ran.err and "'no'" not in ran.err
    assert hub.requests == []


@pytest.mark.parametrize("pull_request", [False, True])
def test_files_that_the_hub_would_drop_or_dropped(hub, folder, pull_request):
    repo = hub.add(REPO, {".gitignore": "*.json"}, private=True)
    with pytest.raises(PushRefused, match=r"\.gitignore .* drop .*tokenizer\.json"):
        push(folder, REPO, pull_request=pull_request)
    assert writes(hub) == []
    repo.files, repo.dropped = {}, ("tokenizer.json",)
    with pytest.raises(HubError, match=r"left out the changes to tokenizer\.json\."):
        push(folder, REPO, pull_request=pull_request)


@pytest.mark.parametrize(
    ("scope", "repo", "message"),
    [
        ({"ada": ["repo.content.read"]}, REPO, "may only read"),
        ({ORGANISATION: ["repo.write"]}, REPO, f"may write only to {ORGANISATION}"),
        ({"ada/other": ["repo.write"]}, REPO, "may write only to ada/other"),
        (None, "locked-room/words", "your role in locked-room is no_access"),
        (None, "Reading-Room/words", "your role in Reading-Room is read"),
        (None, "babbage/words", "not a member of babbage"),
    ],
)
def test_a_plan_names_why_the_token_may_not_write_there(hub, folder, scope, repo, message):
    hub.scope = scope
    with pytest.raises(SignInNeeded, match=message):
        plan_push(folder, repo, token=SCOPED_TOKEN if scope else WRITE_TOKEN)


def test_only_what_a_token_may_write_to_is_offered(hub, folder):
    hub.scope = {"ada": ["repo.content.read"], ORGANISATION: ["repo.write"], REPO: ["repo.write"]}
    assert sign_in(SCOPED_TOKEN).places == (ORGANISATION, REPO)
    repo = hub.add(REPO, {}, private=True)
    push(folder, REPO, token=SCOPED_TOKEN)
    assert repo.commits == 1


def test_a_repository_that_is_granted_beyond_the_role(hub, folder):
    repo = hub.add("locked-room/words", {}, private=True)
    repo.granted = True
    push(folder, "locked-room/words")
    assert repo.commits == 1


def test_a_private_repository_that_the_token_cannot_see(hub, folder):
    hub.add(REPO, {}, private=True).hidden = True
    with pytest.raises(SignInNeeded, match="private and hidden from this access token"):
        push(folder, REPO)


def test_offline_mode(hub, folder, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(HubUnavailable, match="Offline mode"):
        push(folder, REPO)
    assert hub.requests == []


def test_nothing_is_committed_after_cancel(hub, folder):
    hub.fail("hang", "/validate-yaml")
    waiting = Progress(cancelled=lambda: "POST /api/validate-yaml" in hub.requests)
    with pytest.raises(Cancelled):
        push(folder, REPO, progress=waiting)
    hub.recover()
    for thread in threading.enumerate():
        if thread.name == "hub":
            thread.join()
    assert hub.repo(REPO) is None


@pytest.mark.parametrize(
    ("token", "message"),
    [
        (None, "not signed in"),
        (READ_TOKEN, "may only read"),
        ("hf_wrong_and_secret", "does not accept"),
        ("hf_wrong_and\nsecret", "not an access token"),
        ("hf_wrong_and_sécret", "not an access token"),
    ],
)
def test_a_bad_token_is_explained_and_never_shown(hub, caplog, token, message):
    caplog.set_level(logging.DEBUG, "huggingface_hub")
    with pytest.raises(SignInNeeded, match=message) as refusal:
        sign_in(token, remember=True)
    error = refusal.value
    seen = f"{traceback.format_exception(error)}{pickle.dumps(error)}{caplog.text}"
    assert "hf_wrong" not in seen and READ_TOKEN not in seen
    assert get_token() is None


def test_a_pasted_token_is_trimmed_and_kept_only_on_request(hub, monkeypatch):
    assert sign_in(f" {WRITE_TOKEN}\n") == Account("ada", (ORGANISATION,), read_only=False)
    assert get_token() is None
    assert WRITE_TOKEN not in repr([clean_token(WRITE_TOKEN)])
    with monkeypatch.context() as patch:
        patch.setenv("HF_TOKEN", WRITE_TOKEN)
        assert sign_in().user == "ada"
    sign_in(WRITE_TOKEN, remember=True)
    assert get_token() == WRITE_TOKEN


def test_no_telemetry(hub, folder):
    push(folder, REPO)
    assert not [request for request in hub.requests if "telemetry" in request or "agent" in request]


class Terminal(StringIO):
    def isatty(self):
        return True


def test_the_command(hub, folder, cli):
    assert "is new, and will be public" in cli("push", folder, REPO, "--public", "--dry-run").out
    assert writes(hub) == []
    ran = cli("push", folder, REPO, "--public")
    assert ran.code == 0 and not hub.repo(REPO).private
    assert f"{hub.url}/{REPO}" in ran.out and 'from_pretrained("ada/words")' in ran.out

    small_result("bert").save_pretrained(folder, force=True)
    ran = cli("push", folder, REPO, "--public")
    assert ran.code == 1 and "exists, and is public" in ran.err and "add --force" in ran.err
    assert cli("push", folder, REPO, "--public", "--force").code == 0
    assert hub.repo(REPO).commits == 2
    assert "cannot hold '--'" in cli("push", folder, "a--b").err
    assert "not a folder" in cli("push", folder / "typo", REPO).err


def test_the_command_asks_about_secrets(hub, leaky, cli, monkeypatch):
    ran = cli("push", leaky, REPO, "--force")
    assert ran.code == 1 and "grace@example.com" in ran.err and "--allow-secrets" in ran.err
    monkeypatch.setattr(sys, "stdin", Terminal("n\ny\n"))
    assert cli("push", leaky, REPO).code == 1
    assert writes(hub) == []
    assert cli("push", leaky, REPO).code == 0
    assert cli("push", leaky, "ada/other", "--allow-secrets").code == 0
