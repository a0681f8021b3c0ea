"""Fetching the model with the hub's real client, from a hub on loopback."""

import errno
import hashlib

import huggingface_hub
import pytest
from huggingface_hub import constants
from support import network
from support.terminal import Terminal

from backstory.config import Settings
from backstory.errors import BackstoryError
from backstory.workspace import model_files
from backstory.workspace.model_files import PINS, Pin, fetch_model, find_model

MODEL = Settings().recall.model
REVISION, LATER = PINS[MODEL].revision, "b" * 40
CONTENT = {"tokenizer.json": b"the tokenizer", "onnx/model_quantized.onnx": b"the weights"}


def publish(hub, revision=REVISION, commit=REVISION, name=MODEL, content=CONTENT):
    hub.files = {f"/{name}/resolve/{revision}/{file}": body for file, body in content.items()}
    hub.headers = {"X-Repo-Commit": commit}
    hub.files |= {path.replace(f"/{revision}/", f"/{commit}/"): body for path, body in hub.files.items()}


def fetched(name=MODEL):
    files = fetch_model(name, show_progress=False)
    assert find_model(name) == files
    return [file.read_bytes() for file in files]


def refusal():
    with pytest.raises(BackstoryError) as raised:
        fetched()
    assert find_model(MODEL) is None
    return str(raised.value).removeprefix(f"Cannot fetch the model {MODEL}: ")


@pytest.fixture
def hub_at(tmp_path, monkeypatch):
    """The client reads its settings when it is loaded, and the proxy's when it makes its session."""
    hashes = {file: hashlib.sha256(body).hexdigest() for file, body in CONTENT.items()}
    monkeypatch.setitem(model_files.PINS, MODEL, Pin(REVISION, hashes))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache é"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 30)
    monkeypatch.setenv("HF_TOKEN", "the-users-own")
    for name in network.PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)

    def hub_at(url, **environment):
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        for name, value in environment.items():
            monkeypatch.setenv(name, str(value))
        huggingface_hub.close_session()

    yield hub_at
    huggingface_hub.close_session()


@pytest.fixture
def hub(hub_at):
    with network.serving(network.Files) as hub:
        hub_at(hub.url)
        publish(hub)
        yield hub


def test_the_pinned_revision_is_fetched_once_and_nothing_is_told_of_the_user(hub, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "claude-code")
    assert fetched() == [*CONTENT.values()]
    assert {path for path, _ in hub.requests} == set(hub.files)
    sent = "".join(str(headers) for _, headers in hub.requests)
    assert [word for word in ("the-users-own", "agent/") if word in sent] == []
    hub.requests.clear()
    assert (fetched(), hub.requests) == ([*CONTENT.values()], [])


def test_a_mirror_that_holds_only_main_serves_if_the_content_is_the_same(hub):
    publish(hub, "main", LATER, content=CONTENT | {"onnx/model_quantized.onnx": b"retrained"})
    assert "model_quantized.onnx that arrived has the wrong checksum" in refusal()
    publish(hub, "main", LATER)
    assert fetched() == [*CONTENT.values()]


def test_a_damaged_copy_is_fetched_again(hub):
    files = fetch_model(MODEL, show_progress=False)
    files.weights.write_bytes(b"the weigh")
    (references := files.tokenizer.parents[2] / "refs").mkdir(exist_ok=True)
    (references / "main").write_bytes(bytes(40))
    assert find_model(MODEL) is None
    assert fetched() == [*CONTENT.values()]


def test_a_model_of_the_users_choice_may_be_private(hub):
    publish(hub, "main", LATER, "ada/private", {"tokenizer.json": b"hers", "model.onnx": b"too"})
    assert fetched("ada/private") == [b"hers", b"too"]
    assert {headers["Authorization"] for _, headers in hub.requests} == {"Bearer the-users-own"}


def test_behind_a_proxy_with_its_own_authority(hub_at, tmp_path):
    with network.behind_a_proxy(tmp_path) as (hub, proxy, authority):
        publish(hub)
        hub_at(f"https://{network.HOST}", HTTPS_PROXY=proxy.url)
        assert refusal().startswith(f"the certificate of {network.HOST} is not trusted")
        hub_at(f"https://{network.HOST}", SSL_CERT_FILE=authority)
        proxy.refusal = 407
        assert refusal() == "the proxy refused the connection (407 Proxy Authentication Required)"
        proxy.refusal = None
        assert fetched() == [*CONTENT.values()]


def test_no_connection_is_told_from_no_proxy(hub_at):
    with network.nobody_listening() as url:
        hub_at(url)
        assert refusal().startswith("127.0.0.1 cannot be reached (")
        hub_at(f"https://{network.HOST}", HTTPS_PROXY=url.replace("//", "//ada:sesame@"))
        assert (said := refusal()).startswith(f"{network.HOST} cannot be reached through the proxy (")
        assert "sesame" not in said


def test_the_other_causes_are_named(hub, monkeypatch, tmp_path):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    hub.refusal = 503
    assert refusal() == "127.0.0.1 answered 503 Service Unavailable"
    hub.refusal, hub.headers = None, {}
    assert "login page" in refusal()
    publish(hub)
    monkeypatch.setattr(huggingface_hub.file_download, "http_get", full)
    assert refusal() == "the disk is full"
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "file"))
    assert refusal().startswith(f"cannot write {tmp_path / 'file'}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert refusal() == "HF_HUB_OFFLINE is set"


def test_a_folder_needs_no_hub(hub, tmp_path):
    for file, body in CONTENT.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_bytes(body)
    assert (fetched(str(tmp_path)), hub.requests) == ([*CONTENT.values()], [])


def test_without_the_libraries_the_rest_works_and_says_so(tmp_path):
    (project := tmp_path / "shop").mkdir()
    absent = (
        "import sys; sys.modules.update(numpy=None, onnxruntime=None, tokenizers=None, huggingface_hub=None)"
    )
    (tmp_path / "sitecustomize.py").write_text(absent)
    cli = Terminal(project, PYTHONPATH=tmp_path, BACKSTORY_RECALL__BY_MEANING="true")
    cli("remember", "Photos are resized on upload")
    assert "Photos are resized" in cli("recall", "photos")
    for command in (["index"], ["doctor"], ["recall", "image dimensions"]):
        done = cli.run(*command)
        assert done.returncode == 0
        assert "this Python lacks numpy, onnxruntime" in done.stdout + done.stderr
