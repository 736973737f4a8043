"""Having each library check its cases' settings before any fit."""

from boostdrift.data.splits import few_rows
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.settings.options import RunOptions
from boostdrift.study.fitting.messages import CheckJob, Refusal
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.cases import with_defaults
from boostdrift.study.pipeline.installed import InstalledLibraries
from boostdrift.study.pipeline.jobs import JobFactory

DRY_RUN_ROWS = 200


def check_settings(factory: JobFactory, ids: list[str]) -> None:
    project = factory.project
    cases = [with_defaults(project, case_id) for case_id in ids]
    used = (name for case in cases for name in libraries.affecting(case))
    here = InstalledLibraries(libraries.this_python(), libraries.installed_versions(used))
    calls = []
    for case in cases:
        table = factory.table(case.data)
        rows = few_rows(table, factory.split(case.data).kept, DRY_RUN_ROWS)
        job = CheckJob(table=table.digest, recipe=case.recipe, rows=rows)
        calls.append(here.call(job, factory.table_path(case.data)))
    # Importing the libraries is most of the work, so a second worker would gain nothing.
    with Runner(RunOptions(workers=1)) as runner:
        outcomes = runner.run("Checking settings", calls)
    for case_id, case, outcome in zip(ids, cases, outcomes, strict=True):
        if isinstance(outcome, Failure):
            outcome = Refusal(None, outcome.message)
        if outcome:
            searched = case.search and outcome.setting in case.search.space
            section = ("search", "space") if searched else ("params",)
            place = (*section, outcome.setting) if outcome.setting else ("model",)
            raise project.error(case_id, place, outcome.message)
