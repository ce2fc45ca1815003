"""Builds the JupyterLab extension into built/, or with --check fails if built/ is not what its source gives.

It needs Node, and `npm install` in the repository's root for the type checker.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.views.listing import SYNTAX

FOLDER = Path(__file__).resolve().parent
BUILT = FOLDER / "built"


def build(destination: Path) -> None:
    (FOLDER / "src/syntax.json").write_text(json.dumps(SYNTAX))
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts"], cwd=FOLDER, check=True)
    subprocess.run(["npx", "--no", "--", "tsc", "--project", FOLDER], cwd=FOLDER.parent.parent, check=True)

    builder = ["node", "node_modules/@jupyter/builder/lib/build-labextension.js"]
    core = "--core-package-file=node_modules/@jupyterlab/core-meta/core.package.json"
    subprocess.run([*builder, core, "."], cwd=FOLDER, check=True)
    shutil.move(FOLDER / "draft", destination)


def contents(folder: Path) -> set[tuple[str, bytes]]:
    return {(str(file.relative_to(folder)), file.read_bytes()) for file in folder.rglob("*") if file.is_file()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare with built/, and leave it as it is")
    is_check = parser.parse_args().check

    with TemporaryDirectory() as scratch:
        fresh = Path(scratch) / "built"
        build(fresh)
        if not is_check:
            shutil.rmtree(BUILT, ignore_errors=True)
            shutil.move(fresh, BUILT)
        elif differing := sorted({name for name, _ in contents(fresh) ^ contents(BUILT)}):
            sys.exit(f"{BUILT} is out of date in {', '.join(differing)}. Run {__file__}, and commit what it writes.")


if __name__ == "__main__":
    main()
