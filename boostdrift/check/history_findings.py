"""What `history` found. As in findings.py, the fields are keys of the JSON output."""

from dataclasses import dataclass, field

from boostdrift.check.findings import UNCHANGED, Concern, Decision, ProbeFinding, Verdict


@dataclass(frozen=True)
class Release:
    version: str
    # The last release before it that could be run. `cases` and `probes` compare with that one.
    previous: str | None = None
    # Why it could not be installed or run.
    error: str | None = None
    # Against the first release. None for that one, and for a release that was not run.
    decision: Decision | None = None
    concerns: list[Concern] = field(default_factory=list)
    # Each case's score, where there is one: on the declared split, or the mean over the splits.
    scores: dict[str, float] = field(default_factory=dict)
    cases: dict[str, Verdict] = field(default_factory=dict)
    probes: list[ProbeFinding] = field(default_factory=list)
    # Other packages whose version had to change with it, as [old, new].
    companions: dict[str, list[str | None]] = field(default_factory=dict)

    @property
    def moved(self) -> bool:
        verdicts = [*self.cases.values(), *(probe.verdict for probe in self.probes)]
        return any(verdict not in UNCHANGED for verdict in verdicts)


@dataclass(frozen=True)
class History:
    package: str
    python: str
    bisected: bool
    # The newest release after the first that passes against it.
    newest_passing: str | None = None
    # What to pin, such as "pandas>=2.3.1,<=2.3.3". It leaves out releases that were not seen
    # to pass, and is None if there are no others and the first does not run.
    constraint: str | None = None
    only: list[str] = field(default_factory=list)
    # The metric of each case.
    metrics: dict[str, str] = field(default_factory=dict)
    releases: list[Release] = field(default_factory=list)
