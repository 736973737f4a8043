"""Having each library look over its cases' settings before any fit."""

from boostdrift.data.splits import few_rows
from boostdrift.fitting.messages import CheckJob, Failure, Objection
from boostdrift.pipeline.cases import with_defaults
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.running import libraries
from boostdrift.running.environment import installed_environment
from boostdrift.running.runner import Runner, Task
from boostdrift.settings.options import RunOptions

REHEARSAL_ROWS = 200


def check_settings(factory: JobFactory, ids: list[str]) -> None:
    project = factory.project
    cases = [with_defaults(project, case_id) for case_id in ids]
    used = (name for case in cases for name in libraries.affecting(case))
    environment = installed_environment(
        libraries.this_python(), libraries.installed_versions(used), cases
    )
    tasks = []
    for case in cases:
        table = factory.table(case.data)
        rows = few_rows(table, factory.split(case.data).kept, REHEARSAL_ROWS)
        job = CheckJob(table=table.digest, recipe=case.recipe, rows=rows)
        imports = libraries.modules_of(case, environment.versions)
        tasks.append(
            Task(environment, job, factory.table_path(case.data), environment.key, imports)
        )
    # Importing the libraries is most of the work, so a second worker would gain nothing.
    with Runner(RunOptions(workers=1)) as runner:
        outcomes = runner.run("Checking settings", tasks)
    for case_id, case, outcome in zip(ids, cases, outcomes, strict=True):
        if isinstance(outcome, Failure):
            outcome = Objection(None, outcome.message)
        if outcome:
            searched = case.search and outcome.setting in case.search.space
            section = ("search", "space") if searched else ("params",)
            place = (*section, outcome.setting) if outcome.setting else ("model",)
            raise project.error(case_id, place, outcome.message)
