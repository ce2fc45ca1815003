"""A real JupyterHub on loopback, with TLS, as docs/jupyterlab.md sets it up."""

import contextlib
import getpass
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from tests.jupyter_server import need

pytest.importorskip("jupyterlab")
import requests
import websocket
from jupyter_client.session import Session
from traitlets.config import PyFileConfigLoader

ROOT = Path(__file__).parent.parent
LESSONS = {lesson.name for lesson in (ROOT / "notebooks").glob("*.ipynb")}
LEARNER, PASSWORD = getpass.getuser(), secrets.token_hex(16)
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"


def free_ports(count):
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Visitor(requests.Session):
    """A browser's cookies, and the header with which Jupyter's pages prove that a request is theirs."""

    def __init__(self, url, certificate):
        super().__init__()
        self.url, self.verify, self.trust_env = url, str(certificate), False

    def request(self, method, path, **options):
        tokens = [each for each in self.cookies if each.name == "_xsrf" and path.startswith(each.path)]
        headers = {"X-XSRFToken": tokens[0].value} if tokens else {}
        return super().request(method, self.url + path, headers=headers, timeout=60, **options)

    def log_in(self, name, password):
        self.get("/hub/login")
        return self.post("/hub/login", data={"username": name, "password": password}, allow_redirects=False)

    def open_lab(self):
        self.get("/hub/spawn")
        eventually(lambda: self.get("/hub/api/user").json()["server"])
        return self.get(f"/user/{LEARNER}/")


def eventually(is_so):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(requests.ConnectionError):
            if is_so():
                return
        time.sleep(0.2)
    pytest.fail("The hub did not get there in time. Its log is in the captured output.")


@contextlib.contextmanager
def running_hub(folder, **variables):
    """Gives a function that makes a new visitor."""
    path = f"{ROOT / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
    need(find_spec("jupyterhub"), "JupyterHub")
    for program in ("node", "configurable-http-proxy", "openssl"):
        need(shutil.which(program, path=path), f"{program}, for JupyterHub")
    (folder / "home").mkdir(exist_ok=True)
    subprocess.run(f"{CERTIFICATE} -keyout key -out certificate".split(), cwd=folder, check=True, capture_output=True)

    public, private, proxy = free_ports(3)
    command = [sys.executable, "-m", "jupyterhub", "-f", ROOT / "tests/hub_without_root.py"]
    command += ["--ssl-key=key", "--ssl-cert=certificate", f"--port={public}", f"--JupyterHub.hub_port={private}"]
    command += [f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{proxy}"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XLA_")}
    environment |= {"PATH": path, "HUB_PASSWORD": PASSWORD} | variables

    def visitor():
        return Visitor(f"https://127.0.0.1:{public}", folder / "certificate")

    with psutil.Popen(command, cwd=folder, env=environment) as hub:
        try:
            eventually(lambda: hub.poll() is not None or visitor().get("/hub/login").ok)
            sockets = [each for process in [hub, *hub.children()] for each in process.net_connections()]
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            yield visitor
        finally:
            if hub.poll() is None:
                for process in [*hub.children(recursive=True), hub]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hub")


@pytest.fixture(scope="module")
def visitor(folder):
    with running_hub(folder, WORKBENCH_CLUSTER="tls://127.0.0.1:8786", WORKBENCH_CERTIFICATE="class.pem") as visitor:
        yield visitor


@pytest.fixture(scope="module")
def learner(visitor):
    learner = visitor()
    assert learner.log_in(LEARNER, PASSWORD).is_redirect
    learner.open_lab()
    return learner


def new_kernels_socket(learner, *headers):
    """Through the proxy, as JupyterLab reaches it."""
    kernel = learner.post(f"/user/{LEARNER}/api/kernels").json()["id"]
    address = f"{learner.url.replace('https', 'wss')}/user/{LEARNER}/api/kernels/{kernel}/channels"
    cookies = "; ".join(f"{each.name}={each.value}" for each in learner.cookies if each.path.startswith("/user/"))
    options = {"cookie": cookies, "sslopt": {"ca_certs": learner.verify}, "http_no_proxy": ["127.0.0.1"]}
    return contextlib.closing(websocket.create_connection(address, timeout=60, header=list(headers), **options))


def evaluated(learner, expression):
    request = Session().msg("execute_request", {"code": f"print({expression})", "silent": False})

    with new_kernels_socket(learner) as channels:
        channels.send(json.dumps(request | {"channel": "shell"}, default=str))
        while (message := json.loads(channels.recv()))["msg_type"] not in ("stream", "error"):
            pass
    return message["content"]["text"]


def test_the_shipped_values_of_what_these_tests_replace():
    shipped = PyFileConfigLoader(str(ROOT / "extensions/jupyterhub_config.py")).load_config()
    assert shipped.JupyterHub.authenticator_class == "pam"
    assert shipped.PAMAuthenticator.allowed_groups == {"workbench"}
    assert "spawner_class" not in shipped.JupyterHub  # JupyterHub's default becomes the learner
    assert "args" not in shipped.Spawner


def test_nobody_gets_in_without_the_password_and_the_group(visitor, learner):
    stranger = visitor()
    assert stranger.log_in(LEARNER, "a guess").status_code == 403
    assert stranger.log_in("nobody", PASSWORD).status_code == 403

    assert "/hub/login" in stranger.get(f"/user/{LEARNER}/lab").url
    for method, path in [("GET", "api/contents"), ("POST", "api/kernels"), ("POST", "kernel-workbench/lessons")]:
        assert stranger.request(method, f"/user/{LEARNER}/{path}").status_code == 403
        assert learner.request(method, f"/user/{LEARNER}/{path}").ok


def test_jupyterlab_opens_on_the_first_lesson_and_offers_no_news(learner):
    assert "/lab/tree/01-tour.ipynb" in learner.open_lab().url
    settings = learner.get(f"/user/{LEARNER}/lab/api/settings/@jupyterlab/apputils-extension:notification").json()
    assert settings["schema"]["properties"]["fetchNews"]["default"] == "false"  # with "none", it asks
    assert learner.post(f"/user/{LEARNER}/kernel-workbench/lessons").json() == {"path": "01-tour.ipynb"}


def test_a_kernel_gets_the_memory_settings_and_the_cluster(learner, folder):
    variables = json.loads(evaluated(learner, "__import__('json').dumps(dict(__import__('os').environ))"))
    assert {name: value for name, value in variables.items() if name.startswith(("XLA_", "WORKBENCH_", "HUB_"))} == {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "XLA_CLIENT_MEM_FRACTION": "0.1",
        "WORKBENCH_CLUSTER": "tls://127.0.0.1:8786",
        "WORKBENCH_CERTIFICATE": str(folder / "class.pem"),
    }


def test_a_browser_that_offers_compression_gets_it(learner):
    with new_kernels_socket(learner, "Sec-WebSocket-Extensions: permessage-deflate") as channels:
        assert channels.getheaders()["sec-websocket-extensions"] == "permessage-deflate"


def test_a_restart_brings_back_a_deleted_lesson_and_keeps_an_edit(learner, folder):
    files = f"/user/{LEARNER}/api/contents"
    assert {each["name"] for each in learner.get(files).json()["content"]} == LESSONS
    edited = learner.get(f"{files}/01-tour.ipynb").json()
    edited["content"]["cells"][0]["source"] = "My own notes"
    assert learner.put(f"{files}/01-tour.ipynb", json=edited).ok
    assert learner.delete(f"{files}/02-blocked.ipynb").ok

    assert learner.delete(f"/hub/api/users/{LEARNER}/server").ok
    eventually(lambda: not learner.get("/hub/api/user").json()["servers"])
    learner.open_lab()

    assert {each["name"] for each in learner.get(files).json()["content"]} == LESSONS
    assert "My own notes" in (folder / "home/kernel-workbench-lessons/01-tour.ipynb").read_text()
