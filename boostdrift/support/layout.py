"""Where a project's stages put things, relative to its folder. dvc.yaml names the same paths."""

from pathlib import Path

PIPELINE = Path("dvc.yaml")
ENVIRONMENT = Path("environment.json")
REQUIREMENTS = Path("requirements.txt")
METRICS = Path("metrics")
DETAILS = Path("details")
PLOTS = Path("plots")
REPORT = Path("report")
PAGE = REPORT / "index.html"
TUNED = Path("tuned")
# Each of these holds digests of a stage's inputs, so that the next stage needs no direct link to
# those inputs and `dvc dag` reads as a chain.
SPLIT_INPUTS = Path("data/splits/inputs.json")
PLAN_INPUTS = Path("plans/evaluate.json")
EVALUATE_INPUTS = PLOTS / "inputs.json"
# Everything that the stages, `tune` and `dvc plots` write.
OUTPUTS = (
    ENVIRONMENT, METRICS, DETAILS, PLOTS, REPORT, TUNED, "data/tables", "data/splits", "plans",
    "results", "models", "timings", "dvc_plots",
)  # fmt: skip


def tables(section: str) -> Path:
    return Path("data/tables", section)


def table(section: str, name: str) -> Path:
    return tables(section) / f"{name}.npz"


def split(name: str) -> Path:
    return Path("data/splits", f"{name}.npz")


def plan(stage: str) -> Path:
    return Path("plans", f"{stage}.npz")


def results(stage: str) -> Path:
    return Path("results", f"{stage}.npz")


def models(group: str) -> Path:
    return Path("models", group)


def timings(plan_digest: str) -> Path:
    """Named by the plan, so that results restored from DVC's run cache find their own timings."""
    return Path("timings", f"{plan_digest[:16]}.npz")
