"""Triton's compiler, one stage at a time, with no GPU. This patches Triton, so it runs only in a worker."""

import ast
import hashlib
import io
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import cache, lru_cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import triton
from triton._C.libtriton import ir
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.compiler.errors import CompilationError
from triton.runtime.errors import PTXASError

from workbench.compilers.parcels import Parcel
from workbench.compilers.results_cache import ResultsCache
from workbench.compilers.targets import Target
from workbench.compilers.triton_advice import with_advice
from workbench.compilers.triton_passes import passes_recorded
from workbench.errors import CompileError, Place, suggestion
from workbench.lowering import Resources, Source
from workbench.lowering.passes import Step
from workbench.lowering.resources import reported_by_ptxas, reported_in_amdgcn
from workbench.lowering.source import excerpt

INSTALL_FOLDER = f"{Path(triton.__file__).parent.parent}/"
EXCEPTION_REPR = re.compile(r"""(\w+)\((['"])(.*)\2\)""", re.DOTALL)
ASSEMBLER_COMPLAINT = re.compile(r"(?:line (\d+); )?(?:error|fatal) +: (?!Ptx assembly aborted)(.*)")

Result = TypeVar("Result")
_results = ResultsCache(most_bytes=32 * 2**20)


def _once_for_each_code(job: Callable[..., Result]) -> Callable[..., Result]:
    """Launches that differ only in sizes or data are the same code, and a class compiles the same code many times."""

    @wraps(job)
    def cached_job(launch: Parcel, target: Target, *stages: str) -> Result:
        # Even the front end is worth sparing: it can take seconds, and Triton's leaks a little each time.
        key = (hashlib.sha256(launch.content).digest(), target)
        fingerprint, printed = _results.get(key, partial(_front_end, launch, target))
        print(printed, end="")
        return _results.get((job.__name__, fingerprint, stages), partial(job, launch, target, *stages))

    return cached_job


def _front_end(launch: Parcel, target: Target) -> tuple[object, str]:
    """The code's fingerprint, and what `tl.static_print` said."""
    try:
        with redirect_stdout(io.StringIO()) as printed:
            return _compilation(launch, target).fingerprint, printed.getvalue()
    except Exception:
        print(printed.getvalue(), end="")
        raise


@_once_for_each_code
def stage_text(launch: Parcel, target: Target, stage: str) -> str:
    """The job behind each stage. `launch` holds the kernel, its arguments and its keyword arguments."""
    text: str = disassembled(_output(launch, target, "cubin")) if stage == "sass" else _output(launch, target, stage)
    return text


@_once_for_each_code
def stage_passes(launch: Parcel, target: Target, *stages: str) -> dict[str, tuple[str, list[Step]]]:
    """For each of some stages in a row, the IR before the passes that make it, and what each of them did."""
    compilation = _compilation(launch, target)
    if compilation.has_begun:
        compilation = _Compilation(launch, target)
    else:
        _compilation.cache_clear()  # the stages come from Triton's pipelines as they are, not one pass at a time
    if stages[0] == "llir":
        compilation.output("ttgir")

    found = {}
    for stage in stages:
        with passes_recorded(_text) as recording:
            text = compilation.output(stage)
        if stage == "llir":
            recording.add("llvm-O3", "", text)
        found[stage] = (recording.start, recording.steps)
    return found


@_once_for_each_code
def resources(launch: Parcel, target: Target) -> Resources:
    """Spills are the assembler's own count. A stack frame is no sign of them: `tl.sin` alone needs one."""
    output = _output(launch, target, "cubin" if target.backend == "cuda" else "amdgcn")
    compilation = _compilation(launch, target)
    if target.backend == "cuda":
        return reported_by_ptxas(compilation.assembler_log, compilation.metadata["shared"])
    return reported_in_amdgcn(output, compilation.metadata["shared"])


class _Compilation:
    """What `triton.compile` does, paused between stages and without its disk cache, which ignores file names."""

    def __init__(self, launch: Parcel, target: Target) -> None:
        _adapt_triton()
        gpu = GPUTarget(target.backend, target.arch, target.lanes)
        kernel, args, kwargs = launch.open()
        source, options = _specialize(kernel, args, kwargs, gpu)
        backend = triton.compiler.make_backend(gpu)

        self._context = ir.context()
        ir.load_dialects(self._context)
        backend.load_dialects(self._context)
        codegen = backend.get_codegen_implementation(options)
        try:
            self._module = source.make_ir(gpu, options, codegen, backend.get_module_map(), self._context)
        except CompilationError as error:
            raise _at_users_line(error, launch.sources) from None
        source.hash()  # a launch does this, and it refuses a call to a function that lacks @triton.jit

        start = _text(self._module)
        self.fingerprint = (target, hashlib.sha256(start.encode()).digest(), options.hash())
        """All that the stages depend on. The IR has the names of files and the numbers of lines."""

        self.metadata = {"target": gpu, **vars(options), "triton_version": triton.__version__}
        self._outputs: dict[str, Any] = {"gluon": start} if kernel.is_gluon() else {}
        steps: dict[str, Any] = {}
        backend.add_stages(steps, options, source.language)
        self.assembler_log = ""
        self.has_begun = False
        self._steps = iter(steps.items())

    def output(self, stage: str) -> Any:
        while stage not in self._outputs:
            name, step = next(self._steps)
            self.has_begun = True
            with redirect_stdout(io.StringIO()) as printed:
                self._module = step(self._module, self.metadata)
            if name == "cubin":
                self.assembler_log = printed.getvalue()
            self._outputs[name] = self._module if isinstance(self._module, bytes) else _text(self._module)
        return self._outputs[stage]


_compilation = lru_cache(maxsize=2)(_Compilation)


def _text(module: Any) -> str:
    return str(module).replace(INSTALL_FOLDER, "")


def _output(launch: Parcel, target: Target, stage: str) -> Any:
    try:
        return _compilation(launch, target).output(stage)
    except Exception as error:
        _compilation.cache_clear()  # passes work in place, so the module is now half changed
        if isinstance(error, PTXASError) and (complaints := ASSEMBLER_COMPLAINT.findall(str(error))):
            said = "; ".join(f"line {line}: {words}" if line else words for line, words in complaints[:3])
            raise CompileError(f"NVIDIA's assembler refused the PTX: {said}.") from None
        raise


@cache
def _adapt_triton() -> None:
    triton.knobs.nvidia.dump_ptxas_log = True
    # 3.6 imports torch here even for an argument that gives its own size.
    HIPBackend.is_within_2gb = staticmethod(lambda array: array.ptr_range() < 2**31)
    # 3.9 warns that a default will change in 3.10.
    warnings.filterwarnings("ignore", "TRITON_DEFAULT_FP_FUSION")


class _AbsentDriver:
    """Answers the three questions that a launch asks before it compiles."""

    def __init__(self, target: GPUTarget) -> None:
        self.get_current_target = lambda: target
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0


def _specialize(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any], target: GPUTarget) -> tuple[Any, Any]:
    """Runs Triton's own launch up to where it would compile, so alignment and constants are exactly a launch's."""
    found = []

    def stop(key: str, signature: Any, device: int, constants: Any, options: Any, attrs: Any, warmup: bool) -> None:
        found.append((kernel.ASTSource(kernel, signature, constants, attrs), options))

    options = vars(triton.compiler.make_backend(target).parse_options({}))
    for name in kwargs.keys() - options.keys() - set(kernel.arg_names):
        hint = suggestion(name, options)
        raise CompileError(f"{name} is neither a parameter of {kernel.__name__} nor an option for this target.{hint}")

    triton.runtime.driver.set_active(_AbsentDriver(target))
    kernel._do_compile = stop
    try:
        kernel.run(*args, grid=None, warmup=True, **kwargs)
    except (AssertionError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise CompileError(f"{kernel.__name__} cannot take these arguments: {error.args[0]}.") from None
    return found[0]


def _at_users_line(error: CompilationError, sources: tuple[Source, ...]) -> CompileError:
    """Triton chains one error for each call. The last in the user's code has the line, and the last of all says why."""
    place, column, code, reason = None, None, "", ""
    for link in _causes(error):
        if not isinstance(link, CompilationError):
            reason = str(link) or repr(link)
            continue
        reason = str(link.error_message or "a tl.static_assert failed.")
        for source in sources:
            if source.text == link.src and hasattr(link.node, "lineno"):
                place = Place(source.file, source.first_line + link.node.lineno - 1)
                column, code = link.node.col_offset, ast.unparse(link.node)

    if wrapped := EXCEPTION_REPR.fullmatch(reason):
        reason = wrapped[3].replace("\\'", "'").replace("\\n", "\n")
    return CompileError(with_advice(reason, code), place, excerpt(sources, place, column))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def disassembled(cubin: bytes) -> str:
    """With each instruction's PTX line. Triton's own disassembly has no lines, and on 3.6 stops at 4096."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.nvdisasm.path, "--print-code", "--print-line-info-ptx", file.name]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
