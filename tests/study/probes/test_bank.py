from itertools import product

import pytest

from boostdrift.study.fitting.fit import Context
from boostdrift.study.fitting.probe import run_probe
from boostdrift.study.models import LIBRARIES
from boostdrift.study.probes import tables
from boostdrift.study.probes.bank import probes_of
from boostdrift.support import archive


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_probe_has_its_own_id(library):
    ids = [probe.id for probe in probes_of(library)]
    assert len(ids) == len(set(ids)) > 100


def test_the_tables_never_change():
    kinds = product(["regression", "binary"], ["plain", "gaps", "ties", "text categories"], [True])
    assert (
        archive.digest([tables.make(tables.Kind(*kind)).digest for kind in kinds])[:12]
        == "603a92802bc5"
    )


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_setting_that_is_probed_has_an_effect(library):
    """Otherwise its probe would be the plain fit again, and could see nothing new."""
    digests = {}
    for probe in probes_of(library):
        if probe.feature in ("regularisation", "constraints") and probe.table.task == "regression":
            fit = run_probe(probe.job(), tables.make(probe.table), Context("test", 1, None))
            digests.setdefault(archive.digest(fit.predictions), []).append(probe.id)
    assert len(digests) >= 0.8 * sum(map(len, digests.values())) > 0
