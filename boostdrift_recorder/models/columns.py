"""The columns that an encoder reads, which may be fewer than those that it is given."""

from __future__ import annotations

from typing import Any

from boostdrift_recorder.data.tables import derives_from
from boostdrift_recorder.models.structure import chain, is_pipeline


def source_columns(estimator: Any) -> list[str] | None:
    """For a fitted encoder, or a pipeline that holds one. None where no names are known."""
    for _, part in chain(estimator):
        if is_pipeline(part):
            return next((x for x in (source_columns(step) for _, step in part.steps) if x), None)
    if derives_from(estimator, "sklearn", "DictVectorizer"):
        names = getattr(estimator, "feature_names_", ())
        return list(dict.fromkeys(str(x).partition(estimator.separator)[0] for x in names))
    positions = getattr(estimator, "_transformer_to_input_indices", None)
    if positions is None or not hasattr(estimator, "feature_names_in_"):
        return None
    kept = (name for name, step, _ in estimator.transformers_ if step != "drop")
    read = {position for name in kept for position in positions[name]}
    return [str(estimator.feature_names_in_[position]) for position in sorted(read)]
