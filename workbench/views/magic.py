"""`%%explore`: a cell that defines a kernel, or holds pasted IR, and shows it in the explorer."""

import ast
from typing import TYPE_CHECKING, Any

from IPython.core.magic import no_var_expand

from workbench.errors import WorkbenchError
from workbench.lowering.dialects import stage_of
from workbench.lowering.dumps import dumped_lowering
from workbench.views.explorer import Explorer, explore

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

EXAMPLE = "%%explore kernel(x, y, 1024, BLOCK=[256, 1024])"


def register(shell: "InteractiveShell") -> None:
    @no_var_expand  # braces in the call are Python's, not IPython's
    def explore_cell(line: str, cell: str) -> Explorer:
        """Run the cell, then open the call on this line in the explorer. Each list passed by keyword is a knob.

            %%explore kernel(x, y, 1024, BLOCK=[256, 1024])

        With no call, the cell is pasted IR or assembly.
        """
        if not line.strip():
            return _explore_pasted(cell)
        call = _parsed_call(line)
        _run(shell, cell)
        return _explore_call(call, shell.user_ns)

    shell.register_magic_function(explore_cell, "cell", "explore")


def _explore_pasted(text: str) -> Explorer:
    if (stage := stage_of(text)) is None:
        raise WorkbenchError(f"This cell holds no IR or assembly. If it is Python, name the call to show: {EXAMPLE}")
    return Explorer(dumped_lowering({stage: text}, "pasted"))


def _parsed_call(line: str) -> ast.Call:
    try:
        call = ast.parse(line.strip(), mode="eval").body
    except SyntaxError as error:
        raise WorkbenchError(f"Cannot read the first line: {error.msg}. Write one call, as in: {EXAMPLE}") from None
    if not isinstance(call, ast.Call):
        raise WorkbenchError(f"{line.strip()} is not a call. Give it its arguments, as in: {EXAMPLE}")
    return call


def _run(shell: "InteractiveShell", cell: str) -> None:
    """Triton reads a kernel's source from IPython's cache. A comment stands in for the first line, to keep numbers."""
    source = shell.transform_cell(f"# %%explore\n{cell}")
    file = shell.compile.cache(source, shell.execution_count)
    exec(compile(source, file, "exec"), shell.user_ns)


def _explore_call(call: ast.Call, names: dict[str, Any]) -> Explorer:
    """`kernel(x, BLOCK=...)` becomes `explore(kernel, x, BLOCK=...)`."""
    rewritten = ast.Call(ast.Name("__explore__", ast.Load()), [call.func, *call.args], call.keywords)
    code = compile(ast.fix_missing_locations(ast.Expression(rewritten)), "%%explore", "eval")
    view: Explorer = eval(code, names, {"__explore__": explore})
    return view
