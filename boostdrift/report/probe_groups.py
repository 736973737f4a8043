"""Saying in a few words what the probes with one verdict have in common."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from boostdrift.comparison.findings import UNCHANGED, ProbeFinding
from boostdrift.report.wording import counted, grouped, settings
from boostdrift.support.lists import some

Rule = tuple[tuple[str, str], ...]
MOST_TRAITS = 3
MOST_PHRASES = 8
# A rule this wide may have a few exceptions, and is then called "most".
WIDE, MOSTLY = 10, 0.75
MOST_OF_ALL = 0.6
ANY = "all fits"


def probe_lines(probes: list[ProbeFinding]) -> list[str]:
    libraries = dict.fromkeys(probe.library for probe in probes)
    return [x for name in libraries for x in _lines(name, [p for p in probes if p.library == name])]


def _lines(library: str, probes: list[ProbeFinding]) -> Iterator[str]:
    ran_on_both = [probe for probe in probes if probe.verdict not in ("broken", "fixed")]
    for verdict, among in (("broken", probes), ("changed", ran_on_both), ("fixed", probes)):
        if hit := [probe for probe in probes if probe.verdict == verdict]:
            errors = Counter(probe.error for probe in hit if verdict == "broken")
            why = "".join(f" [{error}]" for error, _ in errors.most_common(1))
            count = f"{len(hit)} of {len(probes)} {library} probes {verdict}"
            yield f"{count}: {in_common(hit, among)}{why}."
    restorers = {x.id: x.cause.restored_by for x in probes if x.cause and x.cause.restored_by}
    for names, ids in grouped((k, " and ".join(found)) for k, found in restorers.items()).items():
        values = {settings(restorers[probe_id]) for probe_id in ids}
        how = values.pop() if len(values) == 1 else f"the old {names}"
        hit = [probe for probe in probes if probe.id in ids]
        count = counted(len(hit), f"{library} probe")
        yield f"{count} restored by {how}: {in_common(hit, ran_on_both)}."
    if all(probe.verdict in UNCHANGED for probe in probes):
        rounded = sum(probe.verdict == "rounding" for probe in probes)
        apart = f" ({rounded} differ by rounding)" if rounded else ""
        yield f"No change in {counted(len(probes), library + ' probe')}{apart}."


def in_common(hit: list[ProbeFinding], every: list[ProbeFinding]) -> str:
    hits = {probe.id for probe in hit}
    if len(hits) == len(every) > 1:
        return "all of them"
    if len(hits) >= WIDE and len(hits) >= MOST_OF_ALL * len(every):
        spared = [probe for probe in every if probe.id not in hits]
        return f"all but these: {in_common(spared, every)}"
    rules = list(_cover(hits, every))
    phrases = []
    for topic in dict.fromkeys(map(_topic, rules)):
        own = [
            (rule.get("variant", ""), _qualifier(rule)) for rule in rules if _topic(rule) == topic
        ]
        variants = grouped(entry for entry in own if entry[0])
        listed = [
            (" and " if when else ", ").join(names) + when for when, names in variants.items()
        ]
        phrases += [topic + when for variant, when in own if not variant]
        variants_text = ", ".join(listed)
        phrases += [variants_text if topic == ANY else f"{topic} ({variants_text})"] * bool(listed)
    return some(phrases, MOST_PHRASES, separator="; ")


def _cover(hits: set[str], every: list[ProbeFinding]) -> Iterator[dict[str, str]]:
    """Few rules that cover the hits, each of which fits no other probe, or hardly any."""
    matches, traits = _matches(every), {probe.id: probe.traits for probe in every}
    usable = {
        rule: ids & hits
        for rule, ids in matches.items()
        if ids <= hits or (len(ids) >= WIDE and len(ids & hits) >= MOSTLY * len(ids))
    }
    left = set(hits)
    while left:
        best = max(usable, key=lambda rule: (len(usable[rule] & left), -len(rule)), default=())
        if not (covered := usable.get(best, set()) & left):
            yield from (traits[probe_id] for probe_id in sorted(left))
            return
        left -= covered
        rule = dict(best) | ({} if matches[best] <= hits else {"mostly": "yes"})
        features = {traits[probe_id]["feature"] for probe_id in matches[best]}
        yield rule | ({"feature": features.pop()} if len(features) == 1 else {})


def _matches(probes: list[ProbeFinding]) -> dict[Rule, set[str]]:
    matches: dict[Rule, set[str]] = {}
    for probe in probes:
        traits = [*probe.traits.items(), *([] if "weights" in probe.traits else [("weights", "")])]
        for size in range(1, MOST_TRAITS + 1):
            for rule in combinations(traits, size):
                matches.setdefault(rule, set()).add(probe.id)
    return matches


def _topic(rule: dict[str, str]) -> str:
    topic = " ".join(rule[name] for name in ("model", "feature") if name in rule)
    if "mostly" in rule:
        return f"most probes of {topic}" if topic else "most fits"
    return topic or ANY


def _qualifier(rule: dict[str, str]) -> str:
    templates = {"setting": " with {}", "task": " for {}", "shape": " with {}"}
    text = "".join(form.format(rule[name]) for name, form in templates.items() if name in rule)
    if "weights" in rule:
        text += " with weights" if rule["weights"] else " without weights"
    return text
