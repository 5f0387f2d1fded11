"""How kernels are compiled: serial, free of the interpreter lock, and cached on disk.

Numba's own thread pool changes torch's thread count and does not survive a fork, so kernels are
serial and `threads.spread` runs them side by side.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from decurve.progress import say

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba notices edits to a kernel's own file, but not to the kernels that it calls.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def _compiled(function: Function, **options: bool) -> Function:
    function.__qualname__ += f"_{_SOURCES:08x}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError):  # with no writable folder, every process compiles for itself
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function on its first call."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays."""
    return _compiled(function, _nrt=False)


def step(function: Function) -> Function:
    """A small part of a kernel: it allocates nothing, is inlined, and Python cannot call it."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, **options)(function))


@cache
def _announce() -> None:
    say("Compiling decurve's kernels. This takes some seconds, and the result is kept.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("decurve."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
