"""A program's own ranges, counters, and start and stop. Without Shim they do nothing.

    with shim.range("load"): ...

    @shim.range("step")
    def step(batch): ...

    shim.counter("queue length", len(queue))
    shim.start(); ...; shim.stop()

They are those of <shim/annotate.h>: a range ends on the thread that began it, after the ranges
inside it.
"""

from __future__ import annotations

import functools
import os
from _thread import get_ident
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

__all__ = ["counter", "is_active", "range", "start", "stop"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_ABI_MAJOR = 1
_MOST_NAMES = 16384
_RESUMABLE = 0x2A0  # the code flags of generators and coroutines


class _Host:
    """The members of shim_source_host that annotations use."""

    def __init__(self, address: int) -> None:
        import ctypes
        from ctypes import c_bool, c_char_p, c_uint64, c_void_p

        def member(offset: int, *types: Any) -> Any:
            return ctypes.PYFUNCTYPE(*types)(c_void_p.from_address(address + offset).value or 0)

        self.enter = member(16, c_uint64, c_void_p, c_void_p, c_void_p, c_void_p)
        self.exit = member(24, None, c_uint64, c_void_p, c_void_p)
        self.set_recording = member(40, None, c_bool)
        self.double = ctypes.c_double
        self.pointer_to = ctypes.byref
        self._annotation = member(48, c_void_p, c_char_p, c_bool)
        self._warn = member(104, None, c_char_p)
        self._bindings: dict[tuple[str, bool], int] = {}

    def binding(self, name: str, is_counter: bool) -> int:
        known = self._bindings.get((name, is_counter))
        if known is not None:
            return known
        if len(self._bindings) == _MOST_NAMES:
            self._warn(
                b"a process used more than %d names for its ranges and counters; the later ones are"
                b" '(other names)'" % _MOST_NAMES
            )
        if len(self._bindings) >= _MOST_NAMES:
            name = "(other names)"
        made: int = self._annotation(name.encode(errors="backslashreplace"), is_counter)
        self._bindings[name, is_counter] = made
        return made


def _connect() -> _Host | None:
    if "SHIM_PLAN" not in os.environ:
        return None
    try:
        import ctypes

        attach = ctypes.PyDLL(None).shim_attach
    except (ImportError, AttributeError):
        return None
    attach.restype = ctypes.c_void_p
    address = attach(_ABI_MAJOR)
    return _Host(address) if address else None


_host = _connect()


def _check(name: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f'the name must be a str, as in shim.range("step"), and not {name!r}')


def is_active() -> bool:
    """Whether Shim is in this process."""
    return _host is not None


class range:
    """A named stretch of the program: the block of a `with`, or each call of a function."""

    __slots__ = ("_binding", "_open")

    def __init__(self, name: str) -> None:
        _check(name)
        self._binding = _host.binding(name, False) if _host else 0
        self._open: dict[int, list[int]] = {}

    def __enter__(self) -> None:
        if _host:
            tokens = self._open.setdefault(get_ident(), [])
            tokens.append(_host.enter(self._binding, None, None, None))

    def __exit__(self, *exception: object) -> None:
        if _host and (tokens := self._open.get(get_ident())):
            _host.exit(tokens.pop(), None, None)

    def __call__(self, function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        if getattr(getattr(function, "__code__", None), "co_flags", 0) & _RESUMABLE:
            raise TypeError(
                f"a call of {function.__qualname__} returns before its body runs, so put"
                " 'with shim.range(...)' inside it"
            )
        if not _host:
            return function
        host, binding = _host, self._binding

        @functools.wraps(function)
        def within_range(*args: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
            token = host.enter(binding, None, None, None)
            try:
                return function(*args, **keywords)
            finally:
                host.exit(token, None, None)

        return within_range


def counter(name: str, value: float) -> None:
    """Records the value that a quantity has now."""
    _check(name)
    number = float(value)
    if _host:
        pointer = _host.pointer_to(_host.double(number))
        _host.exit(_host.enter(_host.binding(name, True), pointer, None, None), pointer, None)


def start() -> None:
    """Starts recording in this process, and in children that it forks afterwards."""
    if _host:
        _host.set_recording(True)


def stop() -> None:
    """Stops recording, likewise."""
    if _host:
        _host.set_recording(False)
