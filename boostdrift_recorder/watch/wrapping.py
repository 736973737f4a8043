"""Wraps a library's functions and methods, with no change that the command could notice."""

from __future__ import annotations

import functools
import sys
from types import MethodType
from typing import Any, Callable, Mapping, TypeVar

from boostdrift_recorder.watch.session import context, own_work

Function = TypeVar("Function", bound=Callable[..., Any])
# A handler is given the wrapped function and the arguments, and makes the call.
Handler = Callable[..., Any]
# When `warnings.warn` counts stack levels, it skips files whose names hold the last two words.
HIDDEN_FILE = "<boostdrift importlib _bootstrap>"


def hidden_frame(function: Function) -> Function:
    """Keeps warnings from being blamed on this function in place of its caller."""
    function.__code__ = function.__code__.replace(co_filename=HIDDEN_FILE)
    return function


def calling_frame() -> Any:
    """For a handler, the frame that called the function that it wraps."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename == HIDDEN_FILE and frame.f_back is not None:
        frame = frame.f_back
    return frame


@hidden_frame
def calling_package() -> str:
    return str(calling_frame().f_globals.get("__name__")).partition(".")[0]


def wrapped(function: Any, handler: Handler, *leading: Any) -> Any:
    @functools.wraps(function)
    @hidden_frame
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return handler(function, *leading, *args, **kwargs)

    return wrapper


def wrap(owner: Any, name: str, handler: Handler, *leading: Any) -> None:
    """Wraps a module's function or a class's own method, if this release has it."""
    if name in vars(owner):
        setattr(owner, name, wrapped(vars(owner)[name], handler, *leading))


def watch_methods(
    cls: Any,
    handlers: Mapping[str, Handler],
    observers: Mapping[str, Callable[[Any], None]],
    attributes: tuple[Callable[[str], bool], Handler],
) -> None:
    """Wraps methods of the class and of all its subclasses as they are looked up on an instance.

    No subclass is changed, so signatures, descriptors such as `available_if` and classes that are
    pickled by value stay as they were. A handler is given the bound method, the instance and the
    method's name. An observer is only told that its name was looked up. `attributes` are a test
    of an attribute's name, and a handler that is given the instance, the name and the value.
    """
    is_watched_attribute, read_attribute = functools.lru_cache(None)(attributes[0]), attributes[1]
    watched = frozenset({*handlers, *observers})

    @hidden_frame
    def getattribute(self: Any, name: str) -> Any:
        found = super(cls, self).__getattribute__(name)
        if is_watched_attribute(name):
            return read_attribute(self, name, found)
        if name not in watched or context.inside or not callable(found):
            return found
        if name in observers:
            # A copy is made by the same methods as a pickle, but goes to no file.
            if calling_package() != "copy":
                with own_work("following a model into or out of a file"):
                    observers[name](self)
            return found
        if not isinstance(found, MethodType) or found.__self__ is not self:
            return wrapped(found, handlers[name], self, name)
        return MethodType(wrapped(found.__func__, _bound, handlers[name], name), self)

    cls.__getattribute__ = getattribute


@hidden_frame
def _bound(
    function: Any, handler: Handler, name: str, instance: Any, /, *args: Any, **kwargs: Any
) -> Any:
    return handler(MethodType(function, instance), instance, name, *args, **kwargs)


class AfterImport:
    """A finder that calls a hook on a module as soon as the command has imported it."""

    def __init__(self, hooks: Mapping[str, Callable[[Any], None]]) -> None:
        self.hooks = hooks

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self.hooks:
            if name in sys.modules:
                self._run(sys.modules[name])

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in self.hooks:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
        spec = next((spec for spec in specs if spec is not None), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, self._run)  # type: ignore[assignment]
        return spec

    def _run(self, module: Any) -> None:
        with own_work(f"preparing to watch {module.__name__}"):
            self.hooks[module.__name__](module)


class _Loader:
    def __init__(self, loader: Any, then: Callable[[Any], None]) -> None:
        self.loader, self.then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    @hidden_frame
    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.then(module)
