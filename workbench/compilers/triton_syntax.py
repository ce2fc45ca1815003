"""Gives Python's syntax the meaning in the interpreter that it has in a compiled kernel.

The interpreter runs a kernel as Python. There a tensor counts as true, so `a and b` is `b`, `not a` is False and
`min(a, b)` is `b`; and a loop's counter is a Python integer, which never wraps and divides towards minus infinity.
"""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from functools import reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter

HERE = "_as_compiled"
"""The name by which a rewritten kernel knows this module."""


def correct_syntax() -> None:
    setattr(interpreter, HERE, sys.modules[__name__])  # Triton copies its module's globals into each kernel's
    tritons = interpreter.FunctionRewriter.ast_transformer
    both = SimpleNamespace(visit=lambda tree: tritons.visit(_Rewriter().visit(tree)))
    interpreter.FunctionRewriter.ast_transformer = both
    tl.range = tl.core.range = counted


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._operands = 0

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.iter, ast.Call):
            node.iter.func = _call("meaning_of", node.iter.func)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("min", "max"):
            node.func = _call("meaning_of", node.func)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return _call("negated", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """`a or b` becomes `left if settles(left := a, True) else joined(left, b, True)`."""
        self.generic_visit(node)
        is_or = ast.Constant(isinstance(node.op, ast.Or))
        result, *others = node.values
        for right in others:
            self._operands += 1
            left = ast.Name(f"_operand_{self._operands}", ast.Load())
            test = _call("settles", ast.NamedExpr(ast.Name(left.id, ast.Store()), result), is_or)
            result = ast.copy_location(ast.IfExp(test, left, _call("joined", left, right, is_or)), node)
        return result


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(HERE, ast.Load()), function, ast.Load()), list(arguments), [])


def settles(operand: Any, is_or: bool) -> bool:
    """Only a compile-time constant cuts `and` or `or` short."""
    return not isinstance(operand, tl.tensor) and bool(operand) == is_or


def joined(left: Any, right: Any, is_or: bool) -> Any:
    if not isinstance(left, tl.tensor) or settles(right, is_or):
        return right
    if not isinstance(right, tl.tensor):
        return left
    return left.logical_or(right) if is_or else left.logical_and(right)


def negated(operand: Any) -> Any:
    return operand.__not__() if isinstance(operand, tl.tensor) else not operand


def meaning_of(function: Any) -> Any:
    if function is builtins.range:
        return counted
    if function is builtins.min or function is builtins.max:
        return _elementwise(function, tl.minimum if function is builtins.min else tl.maximum)
    return function


def _elementwise(for_constants: Callable[..., Any], for_tensors: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*operands: Any, **options: Any) -> Any:
        if not any(isinstance(operand, tl.tensor) for operand in operands):
            return for_constants(*operands)
        return reduce(lambda left, right: for_tensors(left, right, **options), operands)

    return choose


def counted(arg1: Any, arg2: Any = None, step: Any = None, *_: Any, **__: Any) -> Iterator[Any]:
    """`range` and `tl.range`, whose parameters these are. The counter has the widest type among the bounds."""
    semantic = interpreter.interpreter_semantic
    given = (0, arg1) if arg2 is None else (arg1, arg2)
    bounds = [semantic.to_tensor(bound) for bound in (*given, 1 if step is None else step)]
    dtype = reduce(semantic.integer_promote_impl, (bound.dtype for bound in bounds))
    for counter in range(*bounds):
        yield tl.tensor(interpreter.TensorHandle(np.array([counter], interpreter._get_np_dtype(dtype)), dtype), dtype)
