"""Write the metrics, their details and the plots."""

from boostdrift.report.metrics import write_details, write_metrics, write_plots
from boostdrift.report.study import Study
from boostdrift.settings.project import Project
from boostdrift.study.pipeline.stages import Stages
from boostdrift.support import layout
from boostdrift.support.files import file_digest, write_json
from boostdrift.support.processor import this_platform


def main() -> None:
    study = Study(Project())
    write_metrics(study)
    write_details(study)
    write_plots(study)
    # Another platform can move scores by itself, so `dvc metrics diff` shows it beside them.
    write_json(layout.METRICS / "platform.json", {"digest": this_platform()})
    inputs = [layout.PLAN_INPUTS, *map(layout.results, Stages.read().training)]
    write_json(layout.EVALUATE_INPUTS, {path.as_posix(): file_digest(path) for path in inputs})
