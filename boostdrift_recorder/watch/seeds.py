"""Seeds the global generators alike on both sides, with a stream for each process and task."""

from __future__ import annotations

import itertools
import os
import sys
import zlib
from typing import Any

from boostdrift_recorder.watch.session import SETTINGS
from boostdrift_recorder.watch.wrapping import wrap

GENERATORS = ("random", "numpy.random")
PROGRAM = os.path.basename((getattr(sys, "argv", None) or [""])[0])


class _Process:
    seed: int | None = None
    forks = 0
    # The number of parallel loops begun since the last seeding.
    loops = 0


def derived(*parts: Any) -> int:
    return zlib.crc32(repr(parts).encode())


def process_seed() -> int:
    """It follows from the program, and from how many times that was started before."""
    if _Process.seed is None:
        # The program's folder and its arguments may name temporary files, and so are left out.
        program = derived(PROGRAM)
        for count in itertools.count():
            try:
                open(os.path.join(SETTINGS["folder"], "seeds", f"{program}-{count}"), "x").close()
            except FileExistsError:
                continue
            _Process.seed = derived(program, count)
            break
    return _Process.seed or 0


def seed_on_import(module: Any) -> None:
    # A project may have a module of its own by the name `random`.
    if hasattr(module, "seed"):
        module.seed(process_seed())
    if module.__name__ == "random":
        # This runs after the module's own hook, which seeds a forked child from the system.
        os.register_at_fork(after_in_child=lambda: module.seed(process_seed()))


def seed_samplers(module: Any) -> None:
    """Without a seed, Optuna would try other settings on each side, and pick another winner."""

    def seeded(make: Any, state: Any) -> None:
        make(state)
        state._rng.seed(next_loop_seed())

    wrap(module.LazyRandomState, "_set_rng", seeded)


def follow_forks() -> None:
    def count() -> None:
        process_seed()
        _Process.forks += 1

    def branch() -> None:
        # NumPy's generator is not seeded again, since a forked child always goes on with it.
        _Process.seed, _Process.forks = derived(_Process.seed, _Process.forks), 0

    os.register_at_fork(before=count, after_in_child=branch)


def next_loop_seed() -> int:
    _Process.loops += 1
    return derived(process_seed(), "loop", _Process.loops)


def reseed(seed: int) -> None:
    _Process.seed, _Process.forks, _Process.loops = seed, 0, 0
    for name in GENERATORS:
        if name in sys.modules:
            sys.modules[name].seed(seed)


def generator_states() -> dict[str, Any]:
    import random

    import numpy.random

    return {"random": random.getstate(), "numpy.random": numpy.random.get_state()}


def digest(states: dict[str, Any]) -> str:
    _, words, position, *_ = states["numpy.random"]
    return f"{hash(states['random'][1]):x}-{zlib.crc32(words.tobytes()):x}-{position}"


def restore(states: dict[str, Any]) -> None:
    sys.modules["random"].setstate(states["random"])
    sys.modules["numpy.random"].set_state(states["numpy.random"])
