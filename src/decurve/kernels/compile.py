"""How kernels are compiled: serial, free of the interpreter lock, and cached on disk.

Numba's own thread pool changes torch's thread count and does not survive a fork, so kernels are
serial and `threads.run_in_threads` runs them side by side.
"""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from decurve.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def _sources(module: str) -> set[bytes]:
    """The text of a module, and of the modules of kernels from which it imports."""
    namespace = vars(sys.modules[module])
    homes = {getattr(value, "__module__", None) or "" for value in namespace.values()}
    used = (home for home in homes - {module} if home.startswith("decurve.kernels."))
    return {Path(namespace["__file__"]).read_bytes()}.union(*map(_sources, used))


class _MendingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, in which a damaged entry counts as missing and so is compiled again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a broken pickle can raise any kind
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk is no reason to stop measuring
            super().save_overload(sig, data)


def _compiled(function: Function, **options: bool) -> Function:
    # Numba notices edits to a kernel's own file, but not to the kernels that it calls.
    digest = zlib.crc32(b"".join(sorted(_sources(function.__module__))))
    function.__qualname__ += f"_{digest:08x}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError):  # with no writable folder, every process compiles for itself
        dispatcher._cache = _MendingCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function on its first call."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays."""
    return _compiled(function, _nrt=False)


def routine(function: Function) -> Function:
    """A part of a kernel. It allocates nothing, and Python cannot call it."""
    return _part(function, forceinline=False)


def step(function: Function) -> Function:
    """A small `routine`, which is inlined."""
    return _part(function, forceinline=True)


def _part(function: Function, forceinline: bool) -> Function:
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiler = numba.njit(error_model="numpy", forceinline=forceinline, **options)
    return cast(Function, compiler(function))


@cache
def _announce() -> None:
    status("Compiling decurve's kernels. This takes some seconds, and the result is kept.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("decurve."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
