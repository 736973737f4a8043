"""A saved model with the column handling that it was trained with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from boostdrift.data.table import Schema
from boostdrift.settings.tables import Spelling
from boostdrift.study.models import adapter_for, storage
from boostdrift.study.models.encoding import Encoding
from boostdrift.support import archive
from boostdrift.support.archive import Array
from boostdrift.support.errors import UserError
from boostdrift.support.files import write
from boostdrift.support.records import Record

CARD = "columns.npz"


@dataclass(frozen=True)
class Card(Record):
    model: str
    schema: Schema
    encoding: Encoding
    spelling: Spelling = field(default_factory=Spelling)
    format: int = 1


def save_model(folder: Path, card: Card, files: dict[str, bytes]) -> None:
    archive.save(folder / CARD, card)
    for suffix, content in files.items():
        write(folder / f"model{suffix}", content)


class Predictor:
    """`estimator` is the library's own object, and `classes` orders the probabilities.

    A scikit-learn model or a team's own is unpickled, which runs code. Open only those you trust.
    """

    def __init__(self, folder: Path) -> None:
        if not (folder / CARD).exists():
            raise UserError(
                f"{folder} holds no model. Run `dvc repro` or `dvc pull` first; "
                "the index.txt in each folder under models/ then lists its cases."
            )
        self._card: Card = archive.load(folder / CARD)
        self._adapter, schema = adapter_for(self._card.model), self._card.schema
        suffix = storage.own_format(self._adapter)
        saved = (folder / f"model{suffix}").read_bytes()
        self.estimator = storage.from_bytes(self._adapter, saved, suffix, schema.task)
        self.classes = schema.classes

    def predict(self, rows: Any, **spelling: Any) -> Array:
        """Values or labels, for a DataFrame or for the path of a table.

        `spelling` replaces settings of the training file, such as `decimal` or `sheet`.
        """
        raw = self._predict(rows, **spelling)
        return raw if self.classes is None else np.array(self.classes)[raw.argmax(axis=1)]

    def predict_proba(self, rows: Any, **spelling: Any) -> Array:
        if self.classes is None:
            raise UserError("a model without classes has no probabilities. Use predict.")
        return self._predict(rows, **spelling)

    def _predict(self, rows: Any, **spelling: Any) -> Array:
        from boostdrift.data.files import read_features

        table = read_features(rows, self._card.schema, self._card.spelling.overridden(**spelling))
        features = self._card.encoding.features(table, np.arange(len(table)))
        return self._adapter.predict(self.estimator, features, self._card.schema.task)
