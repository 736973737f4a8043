"""The params.yaml of a project for a user's table. Users' text is always quoted."""

import re
from pathlib import Path

from boostdrift.cli.starter.releases import preferred_releases
from boostdrift.cli.starter.survey import Survey, column_settings, written_settings
from boostdrift.cli.starter.templating import render

# Above this, plain numbers go unlisted: DVC reads the file again for every stage.
MOST_LISTED = 200
HIST_STOPS_EARLY_FROM = (1, 7)
# From here on a lone fit gains from a second thread. More could add up sums in a varying order.
LARGE_CELLS = 1_000_000
METRICS = {
    "regression": "rmse  # or mae, mape, q0.9",
    "binary": "log_loss  # or accuracy, auc",
    "multiclass": "log_loss  # or accuracy",
    "ranking": "ndcg",
}


def is_large(found: Survey) -> bool:
    return len(found.table) * len(found.table.schema.columns) >= LARGE_CELLS


def params_text(found: Survey, file: str) -> str:
    settings = found.settings
    roles = settings.columns
    if len(roles) > MOST_LISTED:
        notable = {*found.chosen, *found.leaks}
        roles = {name: role for name, role in roles.items() if role != "number" or name in notable}
    version = preferred_releases()["scikit-learn"][0]
    name = re.sub(r"[^a-z0-9]+", "_", Path(file).name.split(".")[0].lower()).strip("_")
    return render(
        "params.yaml",
        name=name or "table",
        file=file,
        table=settings,
        spelling=written_settings(settings),
        per_column=column_settings(settings),
        metrics=METRICS[found.table.schema.task.name],
        roles=roles,
        found=found,
        is_large=is_large(found),
        hist_stops_early=tuple(map(int, re.findall(r"\d+", version))) >= HIST_STOPS_EARLY_FROM,
    )
