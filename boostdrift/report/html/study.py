"""The page of `dvc repro`. A section appears when the project has something for it."""

from typing import Any

from boostdrift.report.html.charts import Chart
from boostdrift.report.html.curves import learning_curves, searches
from boostdrift.report.html.experiments import Experiment, experiments
from boostdrift.report.html.importances import Importance, importances
from boostdrift.report.html.leaderboard import Leaderboard, leaderboards
from boostdrift.report.html.published import published
from boostdrift.report.html.rendering import render
from boostdrift.report.html.sweeps import sweep_chart, sweep_panels
from boostdrift.report.study import Study

Card = Leaderboard | Chart | Experiment | Importance


class StudyPage:
    def __init__(self, study: Study) -> None:
        self._study = study
        panels = sweep_panels(study)
        charted = {x for lines in panels.values() for points in lines.values() for _, x in points}
        compared = list(experiments(study, charted))
        chosen, self._other_importances = importances(study)
        self._published = published(study)
        sections: dict[str, list[Card]] = {
            "leaderboard": [*leaderboards(study)],
            "experiments": [x for x in compared if not x.varies_categories],
            "sweeps": [sweep_chart(study, panel, lines) for panel, lines in panels.items()],
            "stopping": [*learning_curves(study)],
            "categories": [x for x in compared if x.varies_categories],
            "importances": [*chosen],
            "searches": [*searches(study)],
        }
        self._sections = {name: cards for name, cards in sections.items() if cards}

    def findings(self) -> dict[str, list[dict[str, Any]]]:
        """The sentences that the page states, by section. None of them depends on a time."""
        found = {
            name: [{"about": x.title, "sentences": x.notes} for x in cards if x.notes]
            for name, cards in self._sections.items()
        }
        if self._published:
            found["published"] = [{"about": "published", "sentences": self._published.notes}]
        return found

    def html(self, environment: dict[str, Any]) -> str:
        return render(
            "study.html",
            study=self._study,
            sections=self._sections,
            other_importances=self._other_importances,
            published=self._published,
            environment=environment,
        )
