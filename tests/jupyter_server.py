import json
import os
import time

import psutil
import pytest


def need(found, what):
    """Skip a test on a machine that lacks something, except in CI, which must have it."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def listening_server(process, runtime_folder):
    """What a Jupyter server says of itself, once it answers. It writes that file before it listens."""
    deadline = time.monotonic() + 120
    while True:
        assert (process.poll(), time.monotonic() < deadline) == (None, True)
        is_listening = any(found.status == "LISTEN" for found in psutil.Process(process.pid).net_connections())
        if is_listening and any(runtime_folder.glob("jpserver-*-open.html")):
            return json.loads(next(runtime_folder.glob("jpserver-*.json")).read_text())
        time.sleep(0.1)
