"""Running the cases that `dvc repro` leaves out."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from boostdrift.report.metrics import rounded
from boostdrift.running.runner import Runner
from boostdrift.settings.cases import Case
from boostdrift.settings.project import Project
from boostdrift.settings.selection import is_selected
from boostdrift.study.models import adapter_for
from boostdrift.study.pipeline.checking import check_settings
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.study.pipeline.plans import plan_cases
from boostdrift.study.pipeline.results import Result
from boostdrift.study.pipeline.training import run_plan
from boostdrift.support import layout
from boostdrift.support.errors import UserError
from boostdrift.support.files import write_json


def run_requested(only: list[str]) -> None:
    project = Project()
    ids = [case_id for case_id in project.cases_run("tune") if is_selected(case_id, only)]
    if not ids:
        raise UserError("no case with `when: tune` in params.yaml is selected.")
    with TemporaryDirectory() as folder, Runner(project.params.run, cache=True) as runner:
        factory = JobFactory.with_own_tables(project, Path(folder))
        check_settings(factory, ids)
        for case_id in ids:
            plan = plan_cases(factory, [case_id], [])
            result = run_plan(plan, runner, case_id).results.cases[case_id][0]
            _report(case_id, factory.case(case_id), result)


def _report(case_id: str, case: Case, result: Result) -> None:
    line = f"{case_id}: test {result.metric} {rounded(result.scores['test'])}"
    search, stop = result.fit.search, result.fit.stop
    if search is None:
        print(line)
        return
    params = case.params | search.winner.params
    if stop:
        params = adapter_for(case.model).with_rounds(params | stop.derived, stop.rounds)
    trials = [vars(trial) | {"score": trial.score} for trial in search.trials]
    write_json(layout.TUNED / f"{case_id}.json", {"params": params, "trials": trials})
    print(f"{line}, cross-validated {search.metric} {rounded(search.winner.score)}")
    print(f"  params: {json.dumps(params)}")
