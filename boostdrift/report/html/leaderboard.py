"""A table of cases for each data set and metric."""

from dataclasses import dataclass, replace

from boostdrift.report import wording
from boostdrift.report.blocks import Grid, Text
from boostdrift.report.html.charts import Chart
from boostdrift.report.html.curves import learning_curve
from boostdrift.report.html.ranking import Basis, best_case, paired_scores, rankings, scores
from boostdrift.report.study import Study

SHOWN = 10


@dataclass(frozen=True)
class Leaderboard:
    title: str
    hint: str
    notes: list[str]
    top: Grid
    others: Grid
    curve: Chart | None


def leaderboards(study: Study) -> list[Leaderboard]:
    bases = sorted(rankings(study, study.cases).items(), key=lambda item: -len(item[1]))
    return [_board(study, basis, ranked) for basis, ranked in bases]


def _board(study: Study, basis: Basis, ranked: list[str]) -> Leaderboard:
    best = scores(study, ranked[0])[0]
    rows = [_row(study, basis, case_id, best) for case_id in ranked]
    count = wording.counted(len(study.cases[ranked[0]][0].fit.predictions), "row")
    hint = f"Scored on {count}{'' if basis.held_out else ' that the models were trained on'}."
    replicated = paired_scores(study, ranked[0], ranked[1]) if ranked[1:] else None
    return Leaderboard(
        f"{basis.data} by {wording.metric_name(basis.metric)}",
        f"{hint} {'Lower' if basis.sign > 0 else 'Higher'} is better.",
        [best_case(study, ranked), *filter(None, [replicated])],
        Grid.of(rows[:SHOWN]),
        Grid.of(rows[SHOWN:]),
        _curve_of_best(study, ranked),
    )


def _curve_of_best(study: Study, ranked: list[str]) -> Chart | None:
    """The best case's learning curve, or else that of the best case of its model that has one."""
    best, cases = ranked[0], study.project.cases
    for case_id in ranked:
        if cases[case_id].model == cases[best].model and (chart := learning_curve(study, case_id)):
            why = f"The best case, {best}, has no early stopping, so its rounds were not scored. "
            why += "This is the best case of the same model that has it."
            notes = chart.notes if case_id == best else [why, *chart.notes]
            return replace(chart, title=f"Learning curve of {case_id}", notes=notes)
    return None


def _row(study: Study, basis: Basis, case_id: str, best: float) -> dict[str, Text]:
    case, results = study.project.cases[case_id], study.cases[case_id]
    first, spread, measured = results[0], study.spread(case_id), study.measured.get(case_id)
    score = first.scores["test"]
    gap = score - best
    conditions = [
        f"{case.train_rows:,} training rows" if case.train_rows else "",
        wording.counted(case.noise_columns, "noise column") if case.noise_columns else "",
    ]
    return {
        "case": case_id,
        basis.score_name: wording.number(score),
        "against the best": wording.percent(gap / abs(best)) if best and gap else "",
        "mean ± sd": " ± ".join(map(wording.number, spread or ())),
        "replicates": str(len(results)) if spread else "",
        "accuracy": wording.number(first.scores.get("accuracy")) * (basis.metric != "accuracy"),
        "trees": wording.number(first.fit.tree_count),
        "fit time": wording.seconds(measured.fit_seconds) if measured else "",
        "predict time": wording.seconds(measured.predict_seconds) if measured else "",
        "size": wording.size(measured.size) if measured else "",
        "fitted with": ", ".join(filter(None, conditions)),
    }
