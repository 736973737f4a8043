"""A rough guess at a fit's time, good enough to start the longest first."""

from math import prod
from statistics import fmean

from boostdrift.settings.cases import Search
from boostdrift.study.fitting.messages import FitJob
from boostdrift.study.models import adapter_for

TYPICAL_STOP = 1000


def estimated_cost(job: FitJob) -> float:
    recipe, adapter = job.recipe, adapter_for(job.recipe.model)
    space = recipe.search.space if recipe.search else {}
    tried = [x for name in adapter.rounds_names if name in space for x in space[name].extremes]
    rounds = fmean(
        x if isinstance(x, int) else TYPICAL_STOP for x in tried or [adapter.rounds(recipe.params)]
    )
    if recipe.early_stopping:
        rounds = min(rounds, TYPICAL_STOP) * (1 + recipe.early_stopping.refit)
    fits = _candidates(recipe.search) * recipe.search.folds if recipe.search else 1
    return adapter.cost * adapter.size_factor(recipe.params) * len(job.sample.train) * rounds * fits


def _candidates(search: Search) -> int:
    if search.method == "grid":
        return prod(len(dimension.extremes) for dimension in search.space.values())
    return search.trials
