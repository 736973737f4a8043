import warnings

import numpy as np
import pytest

from boostdrift.study.fitting.fit import Context, run_load
from boostdrift.study.fitting.messages import LoadJob
from boostdrift.study.fitting.probe import run_probe
from boostdrift.study.models import LIBRARIES, adapter_for, storage
from boostdrift.study.probes import tables
from boostdrift.study.probes.bank import probes_of


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_variant_that_yields_a_model_has_a_saved_one(library):
    def variants(probes):
        return {(x.feature, x.variant, x.recipe.model) for x in probes}

    plain = [x for x in probes_of(library) if x.observe == "predictions"]
    fitted = [x for x in plain if not x.recode and not x.recipe.search]
    assert variants(fitted) <= variants(x for x in probes_of(library) if x.saved)


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_saved_model_predicts_as_it_did_when_fitted(library):
    saved, loaded = [probe for probe in probes_of(library) if probe.saved], 0
    for probe in saved:
        model, table = probe.recipe.model, tables.make(probe.table)
        suffix = storage.own_format(adapter_for(model))
        job = probe.job([suffix])
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = run_probe(job, table, Context("test", 1, None))
        except (ValueError, TypeError):
            continue  # A few probes try what only other releases can do.
        load = LoadJob(
            table=job.table,
            model=model,
            saved=fit.files[suffix],
            suffix=suffix,
            encoding=fit.encoding,
            sample=job.sample,
        )
        assert np.array_equal(run_load(load, table, None).predictions, fit.predictions), probe.id
        loaded += 1
    assert loaded > 0.9 * len(saved)
