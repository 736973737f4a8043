"""Records the outermost fit: the call before it runs, and the model once it has."""

from __future__ import annotations

import hashlib
import sys
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from boostdrift_recorder.data.rows import Arguments, find, take_arguments
from boostdrift_recorder.data.tables import SAMPLE_ROWS, is_frame, length, recombined, spread, take
from boostdrift_recorder.models import changes, settings, structure
from boostdrift_recorder.models.calls import Call
from boostdrift_recorder.models.columns import source_columns
from boostdrift_recorder.models.predictions import Features
from boostdrift_recorder.models.slicing import validation_sets
from boostdrift_recorder.watch import (
    answering,
    asked_rows,
    models,
    perturbing,
    searches,
    seeds,
    snapshots,
    uses,
)
from boostdrift_recorder.watch.callbacks import without_reporters
from boostdrift_recorder.watch.matrices import adopt, why_not_stored
from boostdrift_recorder.watch.session import context, own_work, scope
from boostdrift_recorder.watch.snapshots import (
    TableNotes,
    built_matrices,
    store,
    without_side_effects,
)
from boostdrift_recorder.watch.wrapping import hidden_frame

# More rows than the sample are predicted for a digest, if that takes at most this share of the fit.
DIGEST_ROWS, DIGEST_SHARE = 100_000, 0.1
# A model that predicts this share of its training rows exactly has learnt them by heart.
BY_HEART_SHARE = 0.5


@hidden_frame
def fit_estimator(fit: Any, estimator: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if context.inside:
        return fit(*args, **kwargs)
    call = None
    with own_work("reading a call of fit"):
        if structure.predicts(estimator, is_fitted=False):
            call = Call.of(estimator, fit, args, kwargs)
    if call is None:
        return uses.transform(fit, estimator, name, *args, **kwargs)
    has_target = call.arguments.get(call.target_name or "") is not None
    # A team's class that takes no target is a trainer, and the fits inside it are the models.
    if call.table_name not in call.arguments or (
        not has_target and structure.library(structure.final_model(estimator)) == "other"
    ):
        return fit(*args, **kwargs)
    return _record(call, fit, args, kwargs)


@hidden_frame
def train(function: Any, library: str, /, *args: Any, **kwargs: Any) -> Any:
    call = None
    if not context.inside:
        with own_work("reading a call of train"):
            call = Call.of(library, function, args, kwargs)
            adopt(call.arguments.get(call.table_name))
            for validation in validation_sets(call.arguments):
                adopt(validation["X"])
    if call is None or call.table_name not in call.arguments:
        return function(*args, **kwargs)
    return _record(call, function, args, kwargs)


@hidden_frame
def _record(call: Call, function: Any, args: tuple[Any, ...], kwargs: Arguments) -> Any:
    fit = None
    with own_work("storing a fit"):
        fit = _Fit(call)
    started = time.perf_counter()
    with answering.printing_of_a_fit(), scope() as running:
        result = perturbing.fit(call, function, args, kwargs)
    seconds = time.perf_counter() - started
    if fit is not None:
        with own_work("describing a fitted model"), without_side_effects():
            fit.finish(result if call.is_native else call.subject, seconds, running.warnings)
    return result


class _Fit:
    def __init__(self, call: Call) -> None:
        self.call, self.fields = call, models.position()
        generators = seeds.generator_states()
        self.generators = seeds.digest(generators)
        self.why_not: str | None = None
        self.notes: TableNotes | None = None
        self.values: dict[str, Any] = {}
        with without_side_effects():
            snapshots.note_definitions()
            # Some releases of XGBoost fill in an estimator's settings as they fit it.
            self.params = settings.given_params(_chosen_params(call))
            table = call.arguments[call.table_name]
            stored = self._store(generators, table)
            self._read(table, stored)
            self.target = asked_rows.TargetColumn.of(table, call.data()[1])
            if (start := _starting_model(call)) is not None:
                earlier = models.known.get(start)
                self.fields.update(continues=True, start_key=getattr(earlier, "key", None))
            if not self.why_not:
                self.fields["validation"] = asked_rows.keep_validation_sets(call)

    def _store(self, generators: dict[str, Any], table: Any) -> Any:
        """Returns the stored table, if it could be stored."""
        call, built = self.call, built_matrices.get(table)
        if built is not None and not built.why_not_stored:
            built.catch_up(table)
        if built is not None and built.why_not_stored:
            self.why_not = built.why_not_stored
            return None
        configs = {
            name: sys.modules[name].get_config()
            for name in ("sklearn", "xgboost")
            if name in sys.modules
        }
        configs.get("xgboost", {}).pop("nthread", None)
        try:
            given = without_reporters(call.arguments)
            arguments = {name: store.keep(value) for name, value in given.items()}
            whole = {"generators": generators, "configs": configs}
            stored = store.keep(
                {**whole, "call": replace(call, arguments=arguments)}, own_file=True
            )
        except Exception as error:
            self.why_not = why_not_stored(error)
            return None
        self.fields.update(
            call=stored.content, files=sorted(stored.files), process=snapshots.process_state()
        )
        return arguments[call.table_name]

    def _read(self, table: Any, stored: Any) -> None:
        built = built_matrices.get(table)
        if built is not None:
            self.notes, arguments = built.notes, built.given
            target = arguments.get("label")
            table = range(self.notes.inputs["rows"]) if self.notes else None
        else:
            _, target, arguments = self.call.data()
            self.notes = None if length(table) is None else TableNotes.of(table, stored)
        if self.notes is None:
            self.why_not = self.why_not or "It was not fitted on a table in memory."
            return
        self.values = snapshots.row_values(table, target, arguments)
        self.options = {**Features.of(None, arguments).options, "data": range(length(table) or 0)}
        self.sample = self._features(self.notes.sample, SAMPLE_ROWS)
        self.fields.update(
            inputs=self.notes.inputs,
            segments=self.notes.segments,
            rows=snapshots.keep_rows(self.sample),
        )

    def _features(self, sample: Any, most: int) -> Features:
        options = take_arguments(self.options, "data", spread(len(self.options["data"]), most))
        del options["data"]
        return Features(sample, options)

    def finish(self, model: Any, seconds: float, warnings: list[str]) -> None:
        if not structure.predicts(model):
            return
        predictor = changes.with_winner_fitted(self.call, model)
        fields = {**self.fields, **models.describe_model(predictor)}
        fields.update(
            class_name=structure.class_name(model),
            search=settings.search_outcome(model),
            fit_seconds=seconds,
            warnings=list(dict.fromkeys(warnings)),
        )
        if seeds.digest(seeds.generator_states()) != self.generators:
            fields["generators"] = self.generators
        if fields["search"] is None:
            fields["params"] = self.params
        arrays = {}
        if self.notes is not None:
            target, fields["classes"] = models.encode_target(
                self.values["target"], fields["classes"], fields["objective"]
            )
            arrays = {**self.values, "target": target}
            if structure.is_search(model):
                arrays["search_folds"] = searches.folds(model, self.call)
                fields["search"]["metrics"] = searches.metrics(model)
                if fields["search"]["failed"]:
                    raised = searches.scorer_error(model, self.call, self.sample.table)
                    fields["search"]["error"] = raised
            fields["source_columns"] = source_columns(predictor) or (
                None
                if is_frame(self.notes.sample)
                else models.encoded_from.get(self.notes.inputs["width"])
            )
            try:
                started = time.perf_counter()
                arrays["predictions"] = models.extra_predictions(
                    predictor, self.sample, fields["classes"]
                )
                fields["digest"] = self._digest(predictor, fields, time.perf_counter() - started)
            except Exception as error:
                self.why_not = (
                    f"It could not predict its own training rows ({type(error).__name__})."
                )
            else:
                arrays["off_rows"] = self._off_rows(predictor, arrays, fields["classes"])
        models.add(model, {**fields, "why_not": self.why_not}, arrays).target = self.target

    def _off_rows(self, model: Any, arrays: dict[str, Any], classes: Any) -> Any:
        """A model that knows its training rows by heart shows a change only on other rows."""
        import numpy as np

        found, target = arrays["predictions"], arrays["target"]
        if target is None:
            return None
        target = target[spread(len(target))]
        if classes is not None:
            found, target = found[np.arange(len(target)), target], np.ones(len(target))
        if found.shape != target.shape or np.isclose(found, target).mean() < BY_HEART_SHARE:
            return None
        # A pipeline may refuse values that never occur together.
        with suppress(Exception):
            rows = Features(recombined(self.sample.table), self.sample.options)
            return models.extra_predictions(model, rows, classes)
        return None

    def _digest(self, model: Any, fields: dict[str, Any], sample_seconds: float) -> str | None:
        table = self.call.arguments[self.call.table_name]
        count = 0 if built_matrices.get(table) else min(length(table) or 0, DIGEST_ROWS)
        cheap = sample_seconds * count / SAMPLE_ROWS <= DIGEST_SHARE * fields["fit_seconds"]
        # A team's own steps may have changed the table in place during the fit.
        if count <= SAMPLE_ROWS or not cheap or models.has_own_code(model):
            return None
        more = self._features(take(table, spread(length(table) or 0, count)), count)
        return hashlib.sha1(
            models.extra_predictions(model, more, fields["classes"]).tobytes()
        ).hexdigest()


def _starting_model(call: Call) -> Any:
    """The earlier model, or its file, that the fit goes on from. It may have seen any row."""
    final = None if call.is_native else structure.final_model(call.subject)
    state = getattr(final, "__dict__", {})
    if state.get("warm_start") and any(name.endswith("_") for name in state):
        return final
    return find(call.arguments, "init_model", "xgb_model")


def _chosen_params(call: Call) -> Arguments:
    if not call.is_native:
        return settings.chosen_params(structure.final_model(call.subject))
    custom = call.arguments.get("obj") or call.arguments.get("fobj")
    rounds = {changes.ROUNDS: call.arguments.get(changes.ROUNDS)}
    return {**rounds, **changes.native_params(call), **({"objective": custom} if custom else {})}
