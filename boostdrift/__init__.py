"""What does this library upgrade do to my gradient-boosting models?"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boostdrift.study.models.predictor import Predictor


def load_model(folder: str | Path) -> Predictor:
    """The model that `dvc repro` saved in a folder such as models/xgboost/main/xgboost."""
    from boostdrift.study.models.predictor import Predictor

    return Predictor(Path(folder))
