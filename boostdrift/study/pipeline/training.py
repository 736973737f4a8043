"""Running the fits of a plan, and scoring them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from boostdrift.data.table import Table
from boostdrift.running.fits import Measured
from boostdrift.running.runner import Runner
from boostdrift.running.worker.failures import Failure
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.models.predictor import Card
from boostdrift.study.pipeline.installed import InstalledLibraries
from boostdrift.study.pipeline.libraries import is_custom
from boostdrift.study.pipeline.plans import Plan
from boostdrift.study.pipeline.results import FAILED, StageResults, score, short_digest
from boostdrift.study.probes.bank import probes_of
from boostdrift.study.probes.tables import ProbeTables
from boostdrift.support import archive
from boostdrift.support.errors import UserError
from boostdrift.support.progress import say


@dataclass(frozen=True)
class Trained:
    results: StageResults
    # These two are of each case's replicate 0.
    measured: dict[str, Measured]
    models: dict[str, tuple[Card, dict[str, bytes]]]


def run_plan(plan: Plan, runner: Runner, title: str) -> Trained:
    here = InstalledLibraries(plan.python, plan.versions, plan.code)
    probes = [probe for library in plan.probed for probe in probes_of(library)]
    jobs = [(case_id, job) for case_id, own in plan.cases.items() for job in own]
    with TemporaryDirectory() as folder:
        tables = ProbeTables(Path(folder))
        calls = [here.call(job, Path(plan.tables[job.table])) for _, job in jobs]
        calls += [here.call(x.job(), tables.path(x.table)) for x in probes]
        outcomes = runner.run(title, calls)
    for (case_id, _), call in zip(jobs, calls, strict=False):
        if crash := runner.crash_of(call):
            say(f"notice: the first try at {case_id} crashed: {crash}")

    results = StageResults(archive.digest(plan), {}, {})
    trained = Trained(results, {}, {})
    table = cache(lambda digest: Table.load(Path(plan.tables[digest])))
    for (case_id, job), outcome in zip(jobs, outcomes, strict=False):
        if isinstance(outcome, Failure):
            if is_custom(job.recipe):
                say(outcome.traceback)
            raise UserError(f"{case_id} failed: {outcome.message}{_hint(job, table(job.table))}")
        trained.measured.setdefault(case_id, outcome.measured)
        if outcome.files:
            schema = job.sample.applied_to(table(job.table)).schema
            card = Card(job.recipe.model, schema, outcome.encoding, plan.spellings[case_id])
            trained.models[case_id] = card, outcome.files
        results.cases.setdefault(case_id, []).append(score(job, outcome, table(job.table)))
    for probe, outcome in zip(probes, outcomes[len(jobs) :], strict=True):
        failed = isinstance(outcome, Failure)
        results.probes[probe.id] = FAILED if failed else short_digest(outcome.predictions)
    return trained


def _hint(job: FitJob, table: Table) -> str:
    has_text = any(column.levels for column in table.schema.columns) and not job.recipe.categories
    hint = (
        " It got categories as text; set `categories` to native, codes or onehot for other forms."
    )
    return hint if has_text and is_custom(job.recipe) else ""
