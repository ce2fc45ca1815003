import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def ask_triton():
    """Ask a function of `triton_oracle` a question. The answer is None if Triton refuses it or aborts."""
    pytest.importorskip("triton")
    command = [sys.executable, str(Path(__file__).with_name("triton_oracle.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    with subprocess.Popen(command, text=True, **pipes) as oracle:

        def ask(question, **arguments):
            print(json.dumps({"ask": question, **arguments}), file=oracle.stdin, flush=True)
            return json.loads(oracle.stdout.readline())

        yield ask
