"""A table of cases for each data set and metric."""

from dataclasses import dataclass

from boostdrift.report import wording
from boostdrift.report.blocks import Grid
from boostdrift.report.html import words
from boostdrift.report.html.ranking import Field, duel, lead, rankings, scores
from boostdrift.report.study import Study

SHOWN = 10


@dataclass(frozen=True)
class Board:
    title: str
    hint: str
    notes: list[str]
    top: Grid
    others: Grid


def leaderboards(study: Study) -> list[Board]:
    fields = sorted(rankings(study, study.cases).items(), key=lambda item: -len(item[1]))
    return [_board(study, field, ranked) for field, ranked in fields]


def _board(study: Study, field: Field, ranked: list[str]) -> Board:
    best = scores(study, ranked[0])[0]
    rows = [_row(study, field, case_id, best) for case_id in ranked]
    count = wording.counted(len(study.cases[ranked[0]][0].fit.predictions), "row")
    hint = f"Scored on {count}{'' if field.held_out else ' that the models were trained on'}."
    replicated = duel(study, ranked[0], ranked[1]) if ranked[1:] else None
    return Board(
        f"{field.data} by {words.metric_name(field.metric)}",
        f"{hint} {'Lower' if field.sign > 0 else 'Higher'} is better.",
        [lead(study, ranked), *filter(None, [replicated])],
        _grid(rows[:SHOWN]),
        _grid(rows[SHOWN:]),
    )


def _row(study: Study, field: Field, case_id: str, best: float) -> dict[str, str]:
    case, results = study.project.cases[case_id], study.cases[case_id]
    first, spread, measured = results[0], study.spread(case_id), study.measured.get(case_id)
    score = first.scores["test"]
    handicaps = [
        f"{case.train_rows:,} training rows" if case.train_rows else "",
        wording.counted(case.noise_columns, "noise column") if case.noise_columns else "",
    ]
    return {
        "case": case_id,
        field.score_name: wording.number(score),
        "against the best": wording.percent(score / best - 1) if best and score != best else "",
        "mean ± sd": " ± ".join(map(wording.number, spread or ())),
        "replicates": str(len(results)) if spread else "",
        "accuracy": wording.number(first.scores.get("accuracy")) * (field.metric != "accuracy"),
        "trees": wording.number(first.fit.tree_count),
        "fit time": words.seconds(measured.fit_seconds) if measured else "",
        "predict time": words.seconds(measured.predict_seconds) if measured else "",
        "size": words.size(measured.size) if measured else "",
        "fitted with": ", ".join(filter(None, handicaps)),
    }


def _grid(rows: list[dict[str, str]]) -> Grid:
    """Without the columns that no row fills."""
    header = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return Grid(header, [[row[name] for name in header] for row in rows])
