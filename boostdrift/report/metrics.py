"""The files behind `dvc metrics` and `dvc plots`, and the details beside them."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from boostdrift.data.table import Table
from boostdrift.report.study import Study
from boostdrift.study.pipeline.results import FAILED, Result, short_digest
from boostdrift.support import layout
from boostdrift.support.files import write, write_json


def rounded(value: float) -> float:
    """Four decimals, or more where that would leave under three digits."""
    return round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")


def write_metrics(study: Study) -> None:
    for name, row in _rows(study):
        plain = {k: rounded(v) if isinstance(v, float) else v for k, v in row.items()}
        write_json(
            layout.METRICS / f"{name}.json", {k: v for k, v in plain.items() if v is not None}
        )


def write_details(study: Study) -> None:
    cases = {case_id: _details(results) for case_id, results in study.cases.items()}
    write_json(layout.DETAILS / "cases.json", cases)
    for library, digests in study.probes.items():
        _write_csv(layout.DETAILS / "probes" / f"{library}.csv", ("id", "digest"), digests.items())


def write_plots(study: Study) -> None:
    for kind in ("curves", "sweeps", "searches"):
        (layout.PLOTS / kind).mkdir(parents=True, exist_ok=True)

    def plot(kind: str, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        _write_csv(layout.PLOTS / kind / f"{name.replace('/', '.')}.csv", header, rows)

    for case_id, (first, *_) in study.cases.items():
        if stop := first.fit.stop:
            pairs = zip_longest(stop.train_curve.tolist(), stop.validation_curve.tolist())
            rounds = ((count, *pair) for count, pair in enumerate(pairs, 1))
            plot("curves", case_id, ("round", "train", "validation"), rounds)
        if search := first.fit.search:
            trials = ((n, x.score, x.pruned) for n, x in enumerate(search.trials, 1))
            plot("searches", case_id, ("trial", "score", "pruned"), trials)
    for sweep in study.sweeps():
        points = [(x, study.figure(n, "train"), study.figure(n, "test")) for x, n in sweep.points]
        plot("sweeps", sweep.series, ("value", "train", "test"), points)


def _rows(study: Study) -> Iterator[tuple[str, dict[str, Any]]]:
    for case_id, (first, *_) in study.cases.items():
        fit, scores, (mean, sd) = first.fit, first.scores, study.spread(case_id) or (None, None)
        row = {
            "metric": first.metric,
            "test": scores["test"],
            "accuracy": scores.get("accuracy"),
            "valid": scores.get("valid"),
            "best_iter": study.figure(case_id, "best_iter"),
        }
        yield case_id, row | {"mean": mean, "sd": sd, "digest": first.digest}
        if fit.stopped_predictions is not None:
            before = {"test": scores["stopped"], "accuracy": scores.get("stopped_accuracy")}
            digest = short_digest(fit.stopped_predictions)
            yield f"{case_id}.stopped", row | before | {"digest": digest}
        case = study.project.cases[case_id]
        rows = f"_{case.train_rows}" if case.train_rows else ""
        noise = f"_noise{case.noise_columns}" if case.noise_columns else ""
        yield f"splits/{case.data}{rows}{noise}", {"digest": first.rows_digest}
    for name, section in study.project.sections.items():
        yield f"data/{name}", {"digest": Table.load(layout.table(section, name)).digest[:7]}
    for library, digests in study.probes.items():
        ran = sum(digest != FAILED for digest in digests.values())
        yield f"probes/{library}", {"metric": "ran", "test": ran, "digest": short_digest(digests)}


def _details(results: list[Result]) -> dict[str, Any]:
    first, fit = results[0], results[0].fit
    details: dict[str, Any] = {name: rounded(value) for name, value in first.scores.items()}
    if fit.tree_count:
        details["trees"] = fit.tree_count
    if results[1:]:
        details["replicates"] = [rounded(result.scores["test"]) for result in results]
    if search := fit.search:
        winner = search.winner
        details["search"] = {search.metric: rounded(winner.score), "winner": winner.params}
    stopped = {} if fit.stopped_gain is None else {"stopped_gain": fit.stopped_gain}
    for kind, values in (fit.importances | stopped).items():
        shares = values / (values.sum() or 1) if kind.endswith("gain") else values
        ranked = sorted(zip(first.columns, shares.tolist(), strict=True), key=lambda x: -x[1])
        details[kind] = {column: rounded(value) for column, value in ranked}
    return details


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    cells = ([f"{x:.6g}" if isinstance(x, float) else x for x in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([header, *cells])
    write(path, text.getvalue())
