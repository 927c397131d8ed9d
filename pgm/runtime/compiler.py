"""Handing kernels to Numba. Only this module and `kernel_cache` reach below its `njit`.

Numba gets a copy of each function whose globals hold the compiled twins of what it calls, so the
originals stay plain Python.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from pgm.runtime import compiler_process
from pgm.runtime.interrupts import shielded, uninterrupted
from pgm.runtime.kernel import Kernel
from pgm.runtime.kernel_cache import KernelCache
from pgm.runtime.memory import without_collecting
from pgm.runtime.progress import announce_once

Function = Callable[..., Any]
Signature = tuple[Any, ...]
"""Numba's type for each argument."""

_QUICK_BYTES = 1000  # of Python's bytecode, with that of its helpers
_WAIT = (
    "pgm is compiling its inner loops. This takes some seconds, once for each install; "
    "`pgm warm` does it ahead of time."
)


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python calls it, with machine code for each signature that it has met."""

    def __init__(self, function: Function) -> None:
        super().__init__(_with_twins(function), targetoptions=_options(function))
        self._cache = KernelCache(function, {f.__code__.co_filename for f in _reached(function)})
        self.call: Function = self._first_call
        """Runs the kernel."""
        self.is_quick = sum(len(f.__code__.co_code) for f in _reached(function)) < _QUICK_BYTES
        """Whether compiling it takes only a tenth of a second or two."""

    def load(self, args: tuple[Any, ...]) -> bool:
        """Get ready for such arguments from the cache alone. False if they are not in it."""
        signature = self._signature_of(args)
        if self._cache.holds(signature):
            self.compile(signature)
        return signature in self.overloads

    def compile_elsewhere(self, args: tuple[Any, ...]) -> bool:
        """Have another process compile for such arguments. False if none is going to."""
        function = self.py_func
        request = function.__module__, function.__name__, self._signature_of(args)
        return self._cache.is_writable() and compiler_process.ask_for(request)

    def compile(self, signature: Signature) -> Any:
        """Numba calls this when it meets new types of argument."""
        if not (signature in self.overloads or self.is_quick or self._cache.holds(signature)):
            announce_once(_WAIT)
            if self._cache.is_writable():
                compiler_process.ask_for(compiler_process.EVERY_KERNEL)
        return shielded(partial(_without_collecting, super().compile, signature))

    def _first_call(self, *args: Any) -> Any:
        """Numba runs Python code to hand back an array, and crashes if Ctrl-C lands there."""
        signature = self._signature_of(args)
        self.compile(signature)
        plain = _is_plain(self.overloads[signature].signature.return_type)
        self.call = self if plain else partial(uninterrupted, self)
        return self.call(*args)

    def _signature_of(self, args: tuple[Any, ...]) -> Signature:
        return shielded(lambda: tuple(map(numba.typeof, args)))  # The first call imports modules.


class _CodeForLinking(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel's, and is optimised and assembled there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CompilerForLinking(Compiler):  # type: ignore[misc]
    """Numba would make machine code of each helper, and again at each level of calls above it."""

    def compile_extra(self, function: Function) -> Any:
        context = self.state.targetctx
        self.state.library = _CodeForLinking(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        compiled = super().compile_extra(function)._replace(entry_point=object())
        context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
        return compiled


class _Twin(CPUDispatcher):  # type: ignore[misc]
    """A helper or kernel as compiled code calls it."""

    def __init__(self, function: Function) -> None:
        options = _options(function) | {"no_cpython_wrapper": True}
        copy = _with_twins(function)
        super().__init__(copy, targetoptions=options, pipeline_class=_CompilerForLinking)

    def add_overload(self, compiled: Any) -> None:
        """Python never calls it, so it needs no entry in Numba's table of entry points."""
        self.overloads[tuple(compiled.signature.args)] = compiled

    def get_call_template(self, args: Signature, kws: dict[str, Any]) -> Any:
        """Numba would compile a function again for each constant that it is called with."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


_twin = cache(_Twin)


def _without_collecting(compile_for: Function, signature: Signature) -> Any:
    """Numba makes so many objects that looking for garbage among them takes a tenth of its time."""
    with without_collecting():
        return compile_for(signature)


def _is_plain(kind: Any) -> bool:
    """Whether a Numba type is nothing, a number, or an unnamed tuple of numbers."""
    if isinstance(kind, numba.types.BaseAnonymousTuple):
        return all(map(_is_plain, kind))
    return isinstance(kind, numba.types.NoneType | numba.types.Number | numba.types.Boolean)


def _options(function: Function) -> dict[str, Any]:
    marks = function.__dict__
    return {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract", "nsz", "arcp"} if "may_reorder" in marks else False,
        "inline": "always" if "is_section" in marks else "never",
        "no_cfunc_wrapper": True,
        "_nrt": "is_helper" not in marks,  # Numba's reference counting
    }


def _with_twins(function: Function) -> Function:
    scope = function.__globals__ | {name: _twin(callee) for name, callee in _callees(function)}
    return types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__)


def _callees(function: Function) -> Iterator[tuple[str, Function]]:
    """The kernels and helpers that a function names."""
    for name in _names_in(function.__code__):
        value = function.__globals__.get(name)
        if isinstance(value, Kernel):
            yield name, value.plain
        elif isinstance(value, types.FunctionType) and "is_helper" in value.__dict__:
            yield name, value


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):  # A comprehension.
            yield from _names_in(constant)


def _reached(function: Function) -> set[Function]:
    """The function, and all that it calls."""
    return {function}.union(*(_reached(callee) for _, callee in _callees(function)))
