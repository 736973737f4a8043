"""How often the verdicts are right, on real fits where the truth is known.

    python benchmarks/calibration.py

Each case is fitted on many splits with a few seeds. A simulated check draws splits from that
pool and gives its two sides different seeds, so nothing but noise separates them.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from boostdrift.comparison.statistics import Evidence, judge, looks
from boostdrift.models.metrics import metric_named
from boostdrift.pipeline.jobs import JobFactory
from boostdrift.pipeline.plans import plan_cases
from boostdrift.running.runner import Runner
from boostdrift.settings.options import CompareOptions
from boostdrift.settings.project import Project

SAMPLED = {"subsample": 0.8, "subsample_freq": 1}
# Row sampling is added where a seed would otherwise do nothing.
CALIFORNIA = {
    "families/xgboost": {"subsample": 0.8},
    "families/lightgbm": SAMPLED,
    "families/catboost": {},
    "families/hist": {},
}
SMALL = {
    "levels/lightgbm_100": SAMPLED,
    "few_rows/lightgbm": SAMPLED,
    "few_rows/mlp": {},
    "savanna/xgboost": {},
    "words/catboost": {},
}
SPLITS, SEEDS, CHECKS, PLANTED = 60, 3, 1000, 0.03
OPTIONS = CompareOptions()


class Pool:
    def __init__(self, factory, runner, case_id, params):
        case = factory.case(case_id)
        case, plan = replace(case, params=case.params | params), plan_cases(factory, [case_id], [])
        jobs = [[factory.job(case, split)] * SEEDS for split in range(1, SPLITS + 1)]
        environment = plan.environment()
        tasks = [
            plan.task(
                environment, replace(job, recipe=replace(job.recipe, seed=job.recipe.seed + n))
            )
            for row in jobs
            for n, job in enumerate(row)
        ]
        predictions = [fit.predictions for fit in runner.run(case_id, tasks)]
        self.table = factory.table(case.data)
        self.metric = metric_named(case.metric, self.table.schema.task)
        self.rows = [row[0].sample.test for row in jobs]
        self.plain = self.scored(predictions)
        if case_id in CALIFORNIA:
            # Independent noise of this size raises the expected RMSE by the planted share.
            size = np.mean([x[0] for x in self.plain]) * np.sqrt((1 + PLANTED) ** 2 - 1)
            rng = np.random.default_rng(0)
            self.planted = self.scored([x + rng.normal(0, size, len(x)) for x in predictions])

    def scored(self, predictions):
        truths = (self.table.target[rows] for rows in self.rows for _ in range(SEEDS))
        return [self.metric.explain(*both, None) for both in zip(truths, predictions, strict=True)]

    def verdict(self, rng, new_side):
        evidence, splits = Evidence(np.arange(len(self.table))), iter(rng.permutation(SPLITS))
        for count in looks(OPTIONS.max_replicates):
            while len(evidence) < count:
                split = next(splits)
                old, new = split * SEEDS + rng.permutation(SEEDS)[:2]
                evidence.add(self.rows[split], self.plain[old], new_side[new])
            cap, cases = OPTIONS.max_replicates, len(CALIFORNIA | SMALL)
            found = judge(evidence, self.metric.sign, OPTIONS.margin, count, cap, cases)
            if found.final:
                break
        return found.verdict, count


def main():
    project, rng = Project(), np.random.default_rng(0)
    with TemporaryDirectory() as folder, Runner(project.params.run, remember=True) as runner:
        factory = JobFactory.apart(project, Path(folder))
        pools = {name: Pool(factory, runner, name, x) for name, x in (CALIFORNIA | SMALL).items()}
    alarms = np.zeros(CHECKS, bool)
    for name, pool in pools.items():
        verdicts, counts = zip(*(pool.verdict(rng, pool.plain) for _ in range(CHECKS)), strict=True)
        alarms |= np.isin(verdicts, ["better", "worse"])
        print(f"{name}: seeds alone {dict(Counter(verdicts))}, {np.mean(counts):.1f} replicates")
        if name in CALIFORNIA:
            planted = Counter(pool.verdict(rng, pool.planted)[0] for _ in range(CHECKS))
            print(f"{name}: planted loss {dict(planted)}")
    print(f"checks with any false better or worse: {alarms.sum()} of {CHECKS}")


if __name__ == "__main__":
    main()
