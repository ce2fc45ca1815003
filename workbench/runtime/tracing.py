"""`wb.trace`: which thread touches which byte, from the interpreter's addresses and the compiler's layouts."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from workbench.compilers.targets import Target, find_target
from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts.wording import count
from workbench.runtime.arrays import library_of
from workbench.runtime.compiling import EARLY_WORKER, LATE_WORKER, default_target, plan_launch
from workbench.runtime.dispatch import is_for_jax
from workbench.runtime.hosts import call_host, is_host_function, launches_diverted
from workbench.runtime.launches import Launch, bind, check_index, require_triton, take_index
from workbench.runtime.memory import Block, Bytes, blocks_of
from workbench.runtime.running import INTERPRETER_WORKER, launch_in_worker
from workbench.runtime.trace_accesses import Access, program_at
from workbench.runtime.trace_launch import HeldLaunch
from workbench.runtime.trace_mistakes import Census, Mistake
from workbench.runtime.trace_recording import MOST_BYTES, Budget, Run
from workbench.runtime.trace_sites import VARIOUS, Sites

SMALL_GRID = 128
OPENING = Budget(nbytes=8 << 20, accesses=400)
"""What is run before the first picture. It is counted and not timed, so a trace reads the same on every machine."""
PROGRAMS_KEPT = 2


def trace(kernel: Any, /, *args: Any, target: str | None = None, **kwargs: Any) -> "Trace":
    """Watch `kernel[grid](*args, **kwargs)` run: `wb.trace(kernel, grid, x, y, n, BLOCK=1024)`. No array is changed.

    A host function takes its own arguments and no grid. Of its several launches, `launch=1` picks the second.
    """
    if is_for_jax(kernel):
        raise WorkbenchError(
            "Only Triton kernels, and functions that launch them, can be traced. For JAX, use wb.lower."
        )
    require_triton()
    gpu = find_target(target or default_target())
    if gpu.backend != "cuda":
        raise WorkbenchError(f"A trace counts NVIDIA's 32-byte sectors, so its target cannot be {gpu.name}. Try sm_90.")
    for worker in (INTERPRETER_WORKER, EARLY_WORKER, LATE_WORKER):
        worker.start()
    index, config = take_index("launch", kernel, kwargs), take_index("config", kernel, kwargs)

    if not is_host_function(kernel):
        if not args or library_of(args[0]):
            raise WorkbenchError("A kernel's grid comes before its arguments: wb.trace(kernel, (programs,), x, y).")
        launch = bind(kernel, args[0], args[1:], kwargs, config)
        check_index("launch", index, 1)
        check_index("config", config, len(launch.configs))
        return Trace(launch, HeldLaunch(launch), gpu, [launch.kernel.__name__], 0)

    def of_launch(wanted: int) -> Trace:
        launches, held = _hold_launch(kernel, args, kwargs, wanted, config)
        return Trace(launches[wanted], held, gpu, [each.kernel.__name__ for each in launches], wanted, of_launch)

    return of_launch(index)


class Trace(Displayable):
    """One launch. Programs are run when they are asked for, so only `accesses` and `mistakes` grow with the grid."""

    view_name = "trace_view:TraceView"

    def __init__(
        self,
        launch: Launch,
        held: HeldLaunch,
        target: Target,
        launches: list[str],
        index: int,
        of_launch: Callable[[int], "Trace"] | None = None,
    ) -> None:
        self.held = held
        self.grid = launch.grid
        self.lowering = plan_launch(launch, target)
        """The compilation that the layouts and widths come from."""
        self.launches = launches
        """The name of each kernel that the host function launches."""
        self.index = index
        self._of_launch = of_launch
        self._definition = next(iter(self.lowering.sources[0].lines))
        self._census = Census(held, self._definition)
        self._is_checked = self._has_all_in_order = False
        self._visited: dict[int, Run] = {}

        with _meanwhile(lambda: self.lowering.stages["ptx"]):
            self._runs = self._opening_runs()
        self._sites = Sites(self.lowering)

    def program(self, *index: int) -> list[Access]:
        """The accesses of one program in order, by its place in the grid: `program(3)` or `program(1, 2)`."""
        is_inside = len(index) == len(self.grid) and all(hasattr(each, "__index__") for each in index)
        if not (is_inside and all(0 <= each < length for each, length in zip(index, self.grid, strict=True))):
            raise WorkbenchError(f"The grid is {self.grid}, so it has no program {index}.")

        number = int(np.ravel_multi_index(tuple(map(operator.index, index)), self.grid))
        if number not in self._runs and number not in self._visited:
            (run,) = self.held.some([number], OPENING)
            self._visited = dict([*self._visited.items(), (number, run)][-PROGRAMS_KEPT:])
            self._census.add(run, is_alone=True)
        return self._accesses_of(self._runs.get(number) or self._visited[number])

    @cached_property
    def accesses(self) -> list[Access]:
        """Every access of every program, in order. This runs the whole launch."""
        if not self._has_all_in_order:
            _check_room(min(run.nbytes for run in self._runs.values()) * self.held.programs, self.held.programs)
            self._run_whole(keeps=True)
        return [access for run in self._runs.values() for access in self._accesses_of(run)]

    @property
    def mistakes(self) -> list[Mistake]:
        """Each with `.kind`, `.line` and `.message`. This runs the whole launch, and keeps none of its accesses."""
        if not self.is_checked:
            self._run_whole(keeps=False)
        return self.mistakes_so_far

    @property
    def mistakes_so_far(self) -> list[Mistake]:
        """Those that show in the programs that have been run."""
        return self._census.mistakes()

    @property
    def is_checked(self) -> bool:
        return self._is_checked or self._census.is_complete

    @property
    def verdict(self) -> str:
        """How much of the launch has been looked at, and with what result."""
        found, programs = len(self.mistakes_so_far), self.held.programs
        outcome = count(found, "mistake") if found else "No mistakes"
        if self._census.is_complete:
            return f"{outcome} in {count(programs, 'program')}."
        return f"{outcome} in the {len(self._census.numbers):,} of {programs:,} programs run so far."

    def launch(self, index: int) -> "Trace":
        """The trace of another launch of the host function, which is called again for it."""
        check_index("launch", index, len(self.launches))
        return self._of_launch(index) if self._of_launch and index != self.index else self

    def _opening_runs(self) -> dict[int, Run]:
        """All of a small launch. Of a large one its first programs, and its last, where a missing mask shows.

        If one program takes most of the budget, only the first.
        """
        last = self.held.programs - 1
        runs = self.held.some(range(last + 1) if last < SMALL_GRID else (0, 1, last), OPENING)
        self._has_all_in_order = len(runs) == self.held.programs
        for run in runs:
            self._census.add(run)
        if len(runs) > 1 and runs[-1].number != last and not runs[-1].failure:
            runs += self.held.some([last], OPENING)
            self._census.add(runs[-1], is_alone=True)
        return {run.number: run for run in runs}

    def _run_whole(self, keeps: bool) -> None:
        census, runs, nbytes = Census(self.held, self._definition), {}, 0
        for run in self.held.whole():
            census.add(run)
            if keeps:
                runs[run.number], nbytes = run, nbytes + run.nbytes
                _check_room(nbytes, self.held.programs)
        self._census, self._is_checked = census, True
        self._runs = runs if keeps else self._runs

    def _accesses_of(self, run: Run) -> list[Access]:
        keys = [(record.site, record.op, record.mask.shape, record.size) for record in run.records]
        totals, copies, visits = Counter(keys), Counter[object](), Counter[object]()
        accesses, program = [], program_at(run.number, self.grid)
        for record, key in zip(run.records, keys, strict=True):
            versions = self._sites.versions(*key)
            if not isinstance(versions, str) and totals[key] % len(versions):
                versions = VARIOUS  # the copies are not simply taken in turn
            compiled, problem = (
                (None, versions) if isinstance(versions, str) else (versions[copies[key] % len(versions)], "")
            )
            name, phase = self.held.arrays[record.array].name, self.held.phases[record.array]
            accesses.append(Access(record, program, visits[record.site, name], name, phase, compiled, problem))
            copies[key] += 1
            visits[record.site, name] += 1
        return accesses

    def __repr__(self) -> str:
        lines = [f"{self.lowering.name} on a grid of {self.grid}, compiled for {self.lowering.target}"]
        first = self._accesses_of(self._runs[0]) if self._runs else []
        lines += [f"line {a.line}, {a.op} of {a.array}: {a.explain()}" for a in first if a.iteration == 0]
        return "\n".join([*lines, self.verdict, *map(str, self.mistakes_so_far)])


def _check_room(nbytes: int, programs: int) -> None:
    if nbytes > MOST_BYTES:
        raise WorkbenchError(
            f"The accesses of {programs:,} programs need more than the {MOST_BYTES >> 20} MB that a trace may keep. "
            "Look at one program with .program(i), check them all with .mistakes, or trace a smaller problem."
        )


@contextmanager
def _meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Do `work` in a thread while the body runs, and raise what it raised."""
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        yield
        working.result()


def _hold_launch(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], wanted: int, config: int
) -> tuple[list[Launch], HeldLaunch]:
    """Call a host function. Launches before the wanted one run, since it may need their results, and are undone."""
    launches: list[Launch] = []
    held: list[HeldLaunch] = []
    saved: list[tuple[Block, Bytes]] = []

    def launcher(launch: Launch) -> None:
        if len(launches) < wanted:
            saved.extend((b, b.read()) for b in blocks_of(launch.arrays) if any(a.writable for a in b.arrays))
            launch_in_worker(launch)
        elif len(launches) == wanted:
            held.append(HeldLaunch(launch, must_copy=wanted > 0))
        launches.append(launch)

    try:
        with launches_diverted(launcher, config):
            call_host(function, args, kwargs, launches)
    except WorkbenchError:
        if not held:  # else the function has only tripped over the results of kernels that were not run
            raise
    finally:
        for block, content in reversed(saved):
            block.write(content)

    check_index("launch", wanted, len(launches))
    return launches, held[0]
