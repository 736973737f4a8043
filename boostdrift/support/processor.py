"""Getting the same numbers from every x86-64 processor with AVX2.

NumPy and OpenBLAS choose their instructions when they load. With AVX-512, NumPy computes exp and
log by other methods and OpenBLAS adds in another order, so the last bits of a fit differ. The C
library needs no setting: it runs the same code on every processor that has AVX2 and FMA.
"""

import platform
import sys
from functools import cache
from pathlib import Path

from boostdrift.support.files import text_digest

CPU_INFO = Path("/proc/cpuinfo")
AVX2 = {"avx2", "fma"}
# NumPy 2.4 replaced most of these names with X86_V4. Every release skips those that it does not
# know, and some give a warning that starts with UNKNOWN_FEATURES.
NUMPY_AVX512 = (
    "X86_V4 AVX512F AVX512CD AVX512_KNL AVX512_KNM AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL "
    "AVX512_SPR"
)
UNKNOWN_FEATURES = "During parsing environment variable: 'NPY_DISABLE_CPU_FEATURES'"


def fixed_dispatch() -> dict[str, str]:
    """Environment variables that hold a process to AVX2, if they are set before NumPy loads."""
    if not _features() >= AVX2:
        return {}
    variables = {"OPENBLAS_CORETYPE": "Haswell"}
    if "avx512f" in _features():
        # NumPy refuses to load if both of its lists have entries.
        variables |= {"NPY_DISABLE_CPU_FEATURES": NUMPY_AVX512, "NPY_ENABLE_CPU_FEATURES": ""}
    return variables


def this_platform() -> str:
    """A name that machines share where they are expected to compute the same numbers."""
    name = f"{sys.platform}-{platform.machine().lower()}"
    if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
        name += "-musl"
    if _features() and not fixed_dispatch():
        # Nothing holds these processors to the same instructions, so each kind gets its own name.
        name += f"-{processor_digest()[:6]}"
    return name


def processor_digest() -> str:
    """Where the system does not list a processor's features, the machine's name stands for them."""
    return text_digest(sorted(_features()) or platform.node())


@cache
def _features() -> frozenset[str]:
    """The processor's features as Linux lists them. Other systems give none."""
    lines = CPU_INFO.read_text().splitlines() if CPU_INFO.exists() else []
    listed = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    return frozenset(listed.partition(":")[2].split())
