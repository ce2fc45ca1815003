"""The JupyterLab extension's part in the Jupyter server: a file's explorer as a page, and a copy of the lessons.

Requirements that shape it:
- Only a user who is logged in may ask, and only about what is inside the server's root.
- A page goes back inside JSON, so it never runs with the server's origin.
- A large dump takes seconds and much memory, so a process of its own reads it, with a time limit.
"""

import asyncio
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado.web import Finish, authenticated
from traitlets import Float, Unicode
from traitlets.config import Configurable

from workbench.errors import WorkbenchError
from workbench.lessons import DEFAULT_FOLDER, copy_lessons


class Workbench(Configurable):
    """Set like any of Jupyter's options: --Workbench.lessons=course."""

    lessons = Unicode(DEFAULT_FOLDER, help="The folder in the root that gets the lessons.").tag(config=True)
    seconds = Float(120, help="The time limit for opening one file in the explorer.").tag(config=True)


class Handler(APIHandler):
    auth_resource = "contents"

    @property
    def options_given(self) -> Workbench:
        return Workbench(config=self.config)

    @property
    def root(self) -> Path:
        return Path(self.contents_manager.root_dir).resolve()

    def refuse(self, status: int, message: str) -> NoReturn:
        """An HTTPError would take a percent sign in a file's name for a format."""
        self.set_status(status)
        raise Finish({"message": message})

    def inside_root(self, name: str) -> Path:
        """Where a path really leads, with its links followed."""
        if "\0" in name or not (path := (self.root / name).resolve()).is_relative_to(self.root):
            self.refuse(403, f"{name} leads outside JupyterLab's folder. Copy it in, or use wb.load in a cell.")
        return path


class PageHandler(Handler):
    @authenticated
    @authorized("read")
    async def post(self) -> None:
        body = self.get_json_body()
        if not isinstance(body, dict) or not isinstance(name := body.get("path"), str):
            self.refuse(400, 'Send {"path": ...}, with the path of a file from the root.')

        path = self.inside_root(name)
        await ensure_async(self.contents_manager.get(name, content=False))  # refuses what is missing or hidden
        if not path.is_file():
            self.refuse(400, f"{name} is not a file. Open one of the files in it, or use wb.load in a cell.")
        try:
            page = await asyncio.to_thread(page_of, path, self.options_given.seconds)
        except WorkbenchError as error:
            self.refuse(422, str(error).replace(str(path), name))
        await self.finish({"html": page})


class LessonsHandler(Handler):
    @authenticated
    @authorized("write")
    async def post(self) -> None:
        try:
            first = copy_lessons(self.inside_root(self.options_given.lessons))
        except WorkbenchError as error:
            self.refuse(422, str(error))
        await self.finish({"path": first.relative_to(self.root).as_posix()})


def page_of(path: Path, seconds: float) -> str:
    with TemporaryDirectory() as scratch:
        page = Path(scratch) / "page.html"
        # Without -P, a numpy.py that came with the dump would be imported from the server's folder.
        command = [sys.executable, "-P", "-m", "workbench", "show", str(path), f"--out={page}"]
        try:
            done = subprocess.run(command, capture_output=True, errors="replace", timeout=seconds)
        except subprocess.TimeoutExpired:
            raise WorkbenchError(f"{path} was not ready after {seconds:g} s. Cut out the part to look at.") from None
        if done.returncode:
            raise WorkbenchError(done.stderr.strip().removeprefix("workbench: ") or f"Reading {path} crashed.")
        return page.read_text(encoding="utf-8")


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    prefix = url_path_join(server.base_url, "kernel-workbench")
    server.web_app.add_handlers(".*", [(f"{prefix}/page", PageHandler), (f"{prefix}/lessons", LessonsHandler)])
