"""Which concerns an `accept` entry lets through."""

import glob
from collections.abc import Iterable

from boostdrift.check.decision.gate import Gate
from boostdrift.check.evidence.values import Evidence
from boostdrift.check.findings import Concern, Reason
from boostdrift.check.ids import lasting_id
from boostdrift.settings.options import Acceptance

# With these nothing was compared, so any harm may lie behind them.
UNCOMPARED: tuple[Reason, ...] = (
    "not-compared", "neither-runs", "other-data", "no-model", "other-environment", "shared-file",
)  # fmt: skip


def entry_for(concern: Concern, gate: Gate) -> Acceptance | None:
    """A pattern stands for results that were seen. A gap in them must be named by its own id."""
    entries = gate.entries_for(concern.id)
    if concern.reason in UNCOMPARED:
        own_ids = (concern.id, glob.escape(concern.id), lasting_id(concern.id))
        entries = [entry for entry in entries if entry.id in own_ids]
    return next(iter(entries), None)


def adds_nothing(
    concern: Concern, whole: Evidence, rest: Evidence, concerns_of_rest: Iterable[Concern]
) -> bool:
    """Whether the rest of the change was tried on the concern's subject, and passed."""
    # What the accepted pins break by themselves fails on both sides of the rest.
    is_broken = concern.reason in ("broken", "saved-broken")
    reasons = {x.reason for x in concerns_of_rest if x.id == concern.id and x.accepted is None}
    if reasons - ({"neither-runs"} if is_broken else set()):
        return False
    return concern.id in _always_tried(rest) or concern.id not in _always_tried(whole)


def _always_tried(evidence: Evidence) -> set[str]:
    """Probes and saved copies are left out, since they are tried only where they are at stake."""
    return {
        *(x.id for x in evidence.cases if x.runs.new != "absent"),
        *(x.id for x in evidence.commands),
        *(x.id for x in evidence.saved if not x.role.endswith("copy")),
    }
