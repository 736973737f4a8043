"""A project's dvc.yaml, derived from the one that runs the reference study."""

import io
import sys
from typing import Any

from ruamel.yaml import YAML

from boostdrift.support.files import shipped

STUDY_STAGES = ("fetch", "generate")


def round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def dumps(content: Any) -> str:
    stream = io.StringIO()
    round_trip().dump(content, stream)
    return stream.getvalue()


def stages_text(own_table: bool) -> str:
    text = shipped("dvc.yaml").read_text(encoding="utf-8")
    if not own_table:
        return text
    pipeline = round_trip().load(text)
    for name in STUDY_STAGES:
        del pipeline["stages"][name]
        for stage in pipeline["stages"].values():
            if name in (params := stage.get("do", stage).get("params", [])):
                params.remove(name)
    pipeline["stages"]["train"]["foreach"].remove("other")
    del pipeline["stages"]["search"]
    return dumps(pipeline)
