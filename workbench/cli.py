"""The `workbench` command."""

import argparse
import os
import re
import sys
from pathlib import Path

from workbench import __version__
from workbench.errors import WorkbenchError
from workbench.lessons import DEFAULT_FOLDER, copy_lessons, outdated_lessons, shipped


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    options, others = parser.parse_known_args(argv)
    if others and options.command is not lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")

    try:
        status: int = options.command(options, *others)
    except WorkbenchError as error:
        print(_printable(f"workbench: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("workbench: Interrupted.", file=sys.stderr)
        return 130
    return status


def lab(options: argparse.Namespace, *jupyter_options: str) -> int:
    """Copy the lessons, never over one that is there, and open the first in JupyterLab."""
    folder = Path(os.path.expanduser(options.folder)).resolve()  # noqa: PTH111 - Path's raises on an unknown ~name
    first = copy_lessons(folder)
    if outdated := outdated_lessons(folder):
        advice = f"Your copies are kept. For a new one, rename or delete yours in {folder} and run this again."
        print(_printable(f"The package now has other editions of {', '.join(outdated)}. {advice}"), file=sys.stderr)
    os.chdir(folder)
    # JAX would otherwise take most of a GPU's memory in the first notebook that uses it.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Its labconfig/ answers JupyterLab's question about news, which is asked even when the server has none to offer.
    config_folders = [os.environ.get("JUPYTER_CONFIG_PATH"), str(shipped("extensions"))]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_folders))

    settings = [f"--config={shipped('extensions') / 'jupyter_lab_config.json'}", f"--ServerApp.root_dir={folder}"]
    settings += [f"--{app}.default_url=/lab/tree/{first.name}" for app in ("LabApp", "ServerApp")]
    if options.port:  # a tunnel or a class has been given this one, so Jupyter must not move on to the next
        settings += [f"--port={options.port}", "--ServerApp.port_retries=0"]
    if options.hub:
        os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterhub.singleuser", *settings, *jupyter_options])

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance([*settings, *jupyter_options])
    return 0


def doctor(options: argparse.Namespace) -> int:
    """Say what this machine can do, and what to install for the rest."""
    from workbench.doctor import report

    return report()


def layout(options: argparse.Namespace) -> int:
    """Explain a layout, and draw it if asked."""
    import workbench

    found = workbench.layout(sys.stdin.read() if options.spec == "-" else options.spec, options.shape)
    print(found.explain())
    if options.out:
        print(f"\nWrote {found.save(options.out)}")
    return 0


def show(options: argparse.Namespace) -> int:
    """Summarise a dump, a Triton cache folder, or a saved lowering or benchmark, and save its view if asked."""
    import workbench

    found = workbench.load(options.file, options.kernel)
    print(_printable(found.explain() if isinstance(found, workbench.Lowering) else str(found)))
    if options.out:
        print(f"\nWrote {found.save(options.out)}")
    return 0


def serve(options: argparse.Namespace) -> int:
    """Share this machine and its GPU with a class, whose notebooks reach it with wb.connect."""
    from workbench.runtime.connection import require_dask

    require_dask()
    from workbench.runtime import serving

    serving.serve(options.address, options.certificate, options.join, options.jobs)
    return 0


def bench(options: argparse.Namespace) -> int:
    """Time the built-in kernels beside their peers. With no GPU, check them and time the peers on the CPU."""
    from workbench.bench.command import run_suite

    return run_suite(options.out, options.families, options.minutes)


def export(options: argparse.Namespace) -> int:
    """Run lessons, and write each as a page that works with no network or Python."""
    from workbench.course import exporting

    status, lessons = 0, options.lessons or [shipped("notebooks")]
    for result in exporting.export(lessons, options.out, options.settings, options.seconds):
        if isinstance(result, WorkbenchError):
            print(_printable(f"workbench: {result}"), file=sys.stderr)
            status = 1
        else:
            print(f"Wrote {result} ({result.stat().st_size / 1e6:.1f} MB)", flush=True)
    return status


def grade(options: argparse.Namespace) -> int:
    """Check the exercises in submitted notebooks, and write a CSV. This runs the learners' code as you."""
    from workbench.course import grading

    for row in grading.grade(options.folder, options.out, options.seconds, options.exercises, options.jobs):
        print(_printable(str(row)), flush=True)
    for name in grading.ungraded(options.folder, options.out):
        print(_printable(f"{name}: not a notebook, so it has no row."))
    print(_printable(f"Wrote {options.out}"))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="workbench", description="See how GPU kernels work.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for command in (lab, doctor, layout, show, bench, export, grade, serve):
        about = command.__doc__
        parsers[command.__name__] = commands.add_parser(command.__name__, help=about, description=about)
        parsers[command.__name__].set_defaults(command=command)

    parsers["lab"].epilog = "Other options go to JupyterLab, written with an equals sign: --ip=127.0.0.1 --no-browser."
    parsers["lab"].add_argument("--port", type=_port, help="by default the first free one from 8888")
    parsers["lab"].add_argument("folder", nargs="?", type=Path, default=Path(DEFAULT_FOLDER))
    parsers["lab"].add_argument("--hub", action="store_true", help="for JupyterHub, to start a learner's server")
    parsers["layout"].add_argument("spec", help="an encoding or a layout's name, in quotes; - reads standard input")
    parsers["layout"].add_argument("--shape", type=_shape, help="such as 64x80")
    parsers["layout"].add_argument("--out", help="a .svg, .png or .html file to write")
    parsers["show"].add_argument("file", type=Path)
    parsers["show"].add_argument("--kernel", type=_name_or_index, default=-1, help="of several; by default the latest")
    parsers["show"].add_argument("--out", help="a .html, .png, .svg or .wbl file to write")
    parsers["serve"].add_argument("address", nargs="?", default="127.0.0.1", help="any but loopback needs TLS")
    parsers["serve"].add_argument("--certificate", type=Path, help="the class's key and certificate, in one file")
    parsers["serve"].add_argument("--join", action="store_true", help="add this machine to the cluster at the address")
    parsers["serve"].add_argument("--jobs", type=int, help="how many at a time; by default one for each core")
    parsers["bench"].add_argument("families", nargs="*", metavar="family", help="such as softmax; by default, all")
    parsers["bench"].add_argument("--minutes", type=float, help="no point starts after this; 4.5 on a GPU, else 1.25")
    parsers["bench"].add_argument("--out", type=Path, default=Path("results"), help="the folder for data and plots")
    parsers["export"].add_argument("lessons", nargs="*", type=Path, help="notebooks or folders; by default the course")
    parsers["export"].add_argument("--out", type=Path, default=Path("handout"), help="the folder for the pages")
    parsers["export"].add_argument("--settings", type=int, default=12, help="the most to compile for each explorer")
    parsers["export"].add_argument("--seconds", type=float, default=1800, help="the time limit for each lesson")
    parsers["grade"].add_argument("folder", type=Path, help="searched for notebooks, with the folders inside it")
    parsers["grade"].add_argument("--out", type=Path, default=Path("grades.csv"), help="by default grades.csv")
    parsers["grade"].add_argument("--seconds", type=float, default=300, help="the time limit for each notebook")
    parsers["grade"].add_argument("--jobs", type=int, help="how many at a time; by default one for each core, up to 4")
    parsers["grade"].add_argument("--exercises", type=Path, help="a .py file of your own exercises, to check as well")
    return parser


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[(\[ ]*\d+([x×, ]+\d+)*[)\], ]*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape; write it as 64x80")
    return tuple(map(int, re.findall(r"\d+", text)))


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; they go up to 65535")
    return int(text)


def _name_or_index(text: str) -> str | int:
    return int(text) if re.fullmatch(r"-?\d+", text) else text


def _printable(text: str) -> str:
    """A file's text must not drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)
