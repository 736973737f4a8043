"""A project's dvc.yaml, derived from the one that runs the reference study."""

import io
import sys
from typing import Any

from ruamel.yaml import YAML

from boostdrift.study.pipeline.stages import GROUPS, SHARED_STAGE
from boostdrift.support import layout
from boostdrift.support.files import shipped

STUDY_STAGES = ("fetch", "generate")
BOOSTING_LIBRARIES = ["xgboost", "lightgbm", "catboost"]


def round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def dumps(content: Any) -> str:
    stream = io.StringIO()
    round_trip().dump(content, stream)
    return stream.getvalue()


def study_stages() -> str:
    return shipped("dvc.yaml").read_text(encoding="utf-8")


def table_stages(is_large: bool) -> str:
    """One stage fits a small table's models side by side, and imports the libraries once.

    On a large table the fits take longer than that, so it pays to spare those that an upgrade
    cannot change.
    """
    pipeline = round_trip().load(study_stages())
    stages = pipeline["stages"]
    for name in STUDY_STAGES:
        del stages[name]
        for stage in stages.values():
            if name in (params := stage.get("do", stage).get("params", [])):
                params.remove(name)
    own_stage = BOOSTING_LIBRARIES if is_large else []
    folders = [layout.models(group) for group in GROUPS if group not in own_stage]
    shared = {
        "cmd": "python -m boostdrift.stage train",
        "deps": [layout.plan(SHARED_STAGE).as_posix()],
        "outs": [path.as_posix() for path in (layout.results(SHARED_STAGE), *folders)],
    }
    del stages["search"]
    if own_stage:
        stages["train"]["foreach"][:] = own_stage
        stages.insert(list(stages).index("evaluate"), "train_others", shared)
        stages.yaml_set_comment_before_after_key("train_others", before="\n")
    else:
        stages["train"] = shared
    return dumps(pipeline)
