import sys

import pytest

from boostdrift.support import processor
from tests.projects import CHECKOUT, run

AVX2, AVX512 = "flags\t: sse2 avx fma avx2", "flags\t: sse2 avx fma avx2 avx512f avx512vl"
WITHOUT_AVX2, ARM, ARM_SVE = "flags\t: sse2 avx", "Features\t: fp asimd", "Features\t: fp asimd sve"
DISPATCH = """
import sys, numpy, threadpoolctl
core = sys.modules.get("numpy._core._multiarray_umath") or numpy.core._multiarray_umath
print("using", *(name for name in core.__cpu_dispatch__ if core.__cpu_features__[name]))
print("known", *core.__cpu_dispatch__)
print("kernels", *{x["architecture"] for x in threadpoolctl.threadpool_info()})
"""
has_avx2 = pytest.mark.skipif(not processor.fixed_dispatch(), reason="needs Linux and AVX2")


@pytest.fixture
def on(tmp_path, monkeypatch):
    def call(line, function):
        (tmp_path / "cpuinfo").write_text(f"processor\t: 0\n{line}\n")
        processor._features.cache_clear()
        return function()

    monkeypatch.setattr(processor, "CPU_INFO", tmp_path / "cpuinfo")
    yield call
    processor._features.cache_clear()


@pytest.mark.parametrize("line", [WITHOUT_AVX2, ARM, ""])
def test_no_processor_is_asked_for_instructions_that_it_lacks(on, line):
    assert on(line, processor.fixed_dispatch) == {}


def test_only_processors_that_are_held_to_avx2_share_a_platform(on):
    avx2, avx512, *others = (
        on(line, processor.this_platform) for line in (AVX2, AVX512, WITHOUT_AVX2, ARM, ARM_SVE)
    )
    assert avx2 == avx512
    assert len({avx2, *others}) == 4


@has_avx2
@pytest.mark.parametrize(
    "release",
    [None, *(pytest.param(x, marks=pytest.mark.upgrades) for x in ("1.26.4", "2.0.2", "2.3.5"))],
)
def test_numpy_loads_with_avx2_and_without_avx512(on, tmp_path, release):
    users = {"NPY_ENABLE_CPU_FEATURES": "AVX2", "OPENBLAS_CORETYPE": "Nehalem"}
    if release:
        install = ("uv", "pip", "install", "-p", sys.executable, "--target", "site")
        run(tmp_path, *install, f"numpy=={release}")
    variables = users | on(AVX512, processor.fixed_dispatch) | {"PYTHONPATH": "site"}
    output = run(tmp_path, sys.executable, "-c", DISPATCH, **variables)
    using, known, kernels = (set(line.split()[1:]) for line in output.splitlines())
    avx512 = {name for name in known if "512" in name or name == "X86_V4"}
    assert avx512 <= set(variables["NPY_DISABLE_CPU_FEATURES"].split())
    assert using == known - avx512
    assert kernels == {"Haswell"}


@pytest.mark.upgrades
def test_a_stage_does_not_warn_of_the_features_that_numpy_has_dropped(tmp_path):
    run(tmp_path, "uv", "venv", "--python", "3.12", "env")
    run(tmp_path, "uv", "pip", "install", "--python", "env", CHECKOUT, "numpy==2.6.0")
    run(tmp_path, "boostdrift", "init", "study")
    python, held = tmp_path / "env/bin/python", {"NPY_DISABLE_CPU_FEATURES": processor.NUMPY_AVX512}
    assert "Warning" in run(tmp_path, python, "-c", "import numpy", **held)
    stage = (python, "-m", "boostdrift.stage", "generate")
    assert "Warning" not in run(tmp_path / "study", *stage, **held)
