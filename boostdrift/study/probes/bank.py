"""Expanding a library's file in banks/ into probes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from boostdrift.settings.cases import Dimension, EarlyStopping, Recipe, Search
from boostdrift.study.fitting.messages import ProbeJob
from boostdrift.study.probes import tables
from boostdrift.study.probes.tables import Kind

BANKS = Path(__file__).with_name("banks")
SEARCH_DRAWS = 3


@dataclass(frozen=True)
class Probe:
    library: str
    feature: str
    variant: str
    table: Kind
    recipe: Recipe
    observe: str
    recode: str | None
    # Its model is also saved on each side and loaded on the other, where it predicts the test rows.
    saved: bool
    # The settings that a model must have to use what this probe tries.
    tries: dict[str, Any]
    # What it has in common with other probes, for telling which kinds changed.
    traits: dict[str, str]

    @property
    def id(self) -> str:
        return f"probes/{self.library}/{self.name}"

    @property
    def name(self) -> str:
        """No other probe of its library has this name."""
        return "/".join([self.feature, self.variant, *self.circumstances]).replace(" ", "-")

    @property
    def circumstances(self) -> list[str]:
        names = ("model", "setting", "task", "shape", "weights")
        return [self.traits[name] for name in names if name in self.traits]

    def job(self, formats: Sequence[str] = ()) -> ProbeJob:
        """With `formats`, the same fit also returns the model's files and its encoding."""
        sample = tables.sample(self.table)
        return ProbeJob(
            table=tables.make(self.table).digest,
            recipe=self.recipe,
            sample=replace(
                sample,
                validation=sample.validation if self.recipe.early_stopping else None,
                folds=sample.folds if self.recipe.search else [],
            ),
            observe=self.observe,
            recode=self.recode,
            formats=list(formats),
        )


@dataclass(frozen=True)
class Family:
    """One entry of a bank. Its probes are every combination of its lists."""

    feature: str
    # Variants: one for each value of each setting in `each`, and one for each entry of `named`.
    each: dict[str, list[Any]] = field(default_factory=dict)
    named: dict[str, dict[str, Any]] = field(default_factory=dict)
    cross: dict[str, list[Any]] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    tasks: list[str] = field(default_factory=lambda: ["regression"])
    shapes: list[str] = field(default_factory=lambda: ["plain"])
    weights: list[bool] = field(default_factory=lambda: [False])
    params: dict[str, Any] = field(default_factory=dict)
    patience: int | None = None
    search: str | None = None
    space: dict[str, Any] = field(default_factory=dict)
    observe: str = "predictions"
    recode: str | None = None
    # Leave out the bank's small sizes.
    bare: bool = False
    # Save the model of every probe, and not only that of each variant's first.
    saved: bool = False
    # Those of `params` that make the feature, where the others only set the scene.
    needs: list[str] = field(default_factory=list)

    @property
    def yields_models(self) -> bool:
        """Whether a probe observes nothing but the predictions of one model."""
        return self.observe in ("predictions", "plain call") and not (self.recode or self.space)


@cache
def bank_of(library: str) -> dict[str, Any]:
    """A bank holds `families`, each model's `small` sizes, and the library's own `defaults`."""
    path = BANKS / f"{library.replace('-', '_')}.yaml"
    return YAML(typ="safe").load(path) if path.exists() else {}


@cache
def probes_of(library: str) -> list[Probe]:
    bank = bank_of(library)
    families = [Family(**entry) for entry in bank.get("families", [])]
    return [probe for family in families for probe in _expand(library, bank["small"], family)]


def _expand(library: str, small: dict[str, Any], family: Family) -> Iterator[Probe]:
    variants = _one_at_a_time(family.each) | family.named or {family.observe: {}}
    crossed = _one_at_a_time(family.cross) or {"": {}}
    stopping = EarlyStopping(family.patience, refit=False) if family.patience else None
    seen = set()
    for model, variant, setting, task, shape, weighted in product(
        family.models or [library], variants, crossed, family.tasks, family.shapes, family.weights
    ):
        sizes = {} if family.bare else small.get(model, {})
        params = sizes | family.params | variants[variant] | crossed[setting]
        recipe = Recipe(model=model, params=params, early_stopping=stopping, search=_search(family))
        traits = {
            "feature": family.feature,
            "variant": variant,
            "model": model if family.models else "",
            "setting": setting,
            "task": task,
            "shape": "" if shape == "plain" else shape,
            "weights": "weights" if weighted else "",
        }
        is_first = (model, variant) not in seen
        seen.add((model, variant))
        # A variant's first setting turns its feature on, and any others adjust it.
        tries = {name: family.params[name] for name in family.needs} | crossed[setting]
        tries |= islice(variants[variant].items(), 1)
        yield Probe(
            library,
            family.feature,
            variant,
            Kind(task, shape, weighted),
            recipe,
            family.observe,
            family.recode,
            family.yields_models and (family.saved or is_first),
            tries,
            {name: value for name, value in traits.items() if value},
        )


def _one_at_a_time(settings: dict[str, list[Any]]) -> dict[str, dict[str, Any]]:
    def label(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))

    return {f"{name}={label(x)}": {name: x} for name, values in settings.items() for x in values}


def _search(family: Family) -> Search | None:
    space = {
        name: Dimension(choices=given) if isinstance(given, list) else Dimension(**given)
        for name, given in family.space.items()
    }
    if not space:
        return None
    return Search("grid" if family.search == "grid" else "random", space, SEARCH_DRAWS)
