"""What each training stage is to do. A stage reruns when, and only when, its plan changes."""

from dataclasses import dataclass, field, replace

from boostdrift.running import code
from boostdrift.settings.tables import Spelling
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.models import LIBRARIES, adapter_for
from boostdrift.study.models.storage import own_format
from boostdrift.study.pipeline import libraries
from boostdrift.study.pipeline.jobs import JobFactory
from boostdrift.study.pipeline.own_code import project_digest
from boostdrift.study.pipeline.stages import group_of, library_group
from boostdrift.study.probes.bank import probes_of
from boostdrift.support.processor import this_platform
from boostdrift.support.records import Record


@dataclass(frozen=True)
class Plan(Record):
    python: str
    platform: str
    versions: dict[str, str]
    code: str
    # A case's jobs by replicate.
    cases: dict[str, list[FitJob]] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)
    probed: list[str] = field(default_factory=list)
    # How each case's file writes its values, which its saved model keeps.
    spellings: dict[str, Spelling] = field(default_factory=dict)


def plan_groups(factory: JobFactory, groups: list[str]) -> Plan:
    project = factory.project
    ids = [case_id for case_id, case in project.cases.items() if group_of(case) in groups]
    probed = [
        library
        for library in LIBRARIES
        if project.params.run.probes is True
        and library_group(library) in groups
        and libraries.installed(library)
    ]
    return plan_cases(factory, ids, probed)


def plan_cases(factory: JobFactory, ids: list[str], probed: list[str]) -> Plan:
    cases = {case_id: _jobs(factory, case_id) for case_id in ids}
    recipes = [jobs[0].recipe for jobs in cases.values()]
    recipes += [probes_of(library)[0].recipe for library in probed]
    used = {name for recipe in recipes for name in libraries.affecting(recipe)}
    sources = code.without_other_libraries(code.group_code("fits"), used)
    names = sorted({factory.case(case_id).data for case_id in ids})
    return Plan(
        libraries.this_python(),
        this_platform(),
        libraries.installed_versions(used),
        code.code_digest(sources) + project_digest(factory.project, ids),
        cases,
        {factory.table(name).digest: factory.table_path(name).as_posix() for name in names},
        probed,
        {case_id: _spelling(factory, case_id) for case_id in ids},
    )


def _spelling(factory: JobFactory, case_id: str) -> Spelling:
    table = factory.project.params.read.get(factory.case(case_id).data)
    return table.spelling if table else Spelling()


def _jobs(factory: JobFactory, case_id: str) -> list[FitJob]:
    case = factory.case(case_id)
    first, *others = (factory.job(case, replicate) for replicate in range(case.replicates))
    formats = [own_format(adapter_for(case.model))] if case.save_model else []
    in_sweep = factory.project.declared[case_id].point is not None
    return [
        replace(first, formats=formats, train_step=int(in_sweep), explain=list(case.explain)),
        *others,
    ]
