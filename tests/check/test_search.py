"""The search itself, on faults that are made up as rules."""

from hypothesis import given, settings
from hypothesis import strategies as st

from boostdrift.check.search import Outcome, Search, first_past

NAMES = [f"p{number:03}" for number in range(140)]


def search(rules, leads=(), suspects=NAMES, drags=None, idle=()):
    """A rule is the packages that fail when they all move. The first fault hides the others."""
    tried = []

    def with_companions(names):
        return frozenset(names).union(*((drags or {}).get(name, ()) for name in names))

    def trial(held):
        assert held not in tried
        tried.append(held)
        for rule in rules:
            if rule(held) if callable(rule) else held.isdisjoint(rule):
                # As in a real trial, the next package takes the place of a lead that is held.
                free = [name for name in (*leads, *suspects) if name not in held]
                return Outcome((str(rule),), tuple(dict.fromkeys(free))[: len(leads)])
        return Outcome()

    found = Search(suspects, trial, with_companions, idle).run()
    # The change as a whole has been run before any search.
    return found, len(tried) - 1


def test_one_culprit_among_140_takes_at_most_ten_trials():
    for culprit in NAMES:
        for leads in ([], ["p070"], ["p000", "p001"]):
            found, trials = search([[culprit]], leads)
            assert list(found.culprits) == [culprit] and trials <= 10


def test_a_culprit_that_the_error_names_takes_at_most_three():
    leads = ["p090", "p020", "p130"]
    for count in (1, 2, 3):
        for culprit in leads[:count]:
            found, trials = search([[culprit]], leads[:count])
            assert found.held == {culprit} and trials <= 3


def test_packages_that_were_not_imported_cost_nothing_until_the_others_are_cleared():
    idle = NAMES[:132]
    assert search([["p135"]], idle=idle)[1] <= 5
    assert search([["p007"]], idle=idle)[0].held == {"p007"}


def test_a_package_that_only_drags_the_culprit_along_is_cleared():
    found, _ = search([["p100"]], ["p005"], drags={"p005": ["p100", "p101"]})
    assert found.held == {"p100"}


def test_a_culprit_keeps_its_companions():
    found, _ = search([["p005"]], drags={"p005": ["p100"], "p100": ["p005"]})
    assert found.held == {"p005", "p100"} and list(found.culprits) == ["p005"]


def test_two_packages_that_must_move_together_without_saying_so_are_not_held():
    def split(held):
        return ("p002" in held) != ("p120" in held)

    assert search([split, ["p060"]])[0].held == {"p060"}


@settings(max_examples=200)
@given(
    st.lists(st.sets(st.sampled_from(NAMES[:20]), min_size=1, max_size=3), min_size=1, max_size=4),
    st.lists(st.sampled_from(NAMES[:20]), max_size=3, unique=True),
)
def test_what_is_held_passes_and_none_of_it_is_held_without_cause(rules, leads):
    found, _ = search(rules, leads, NAMES[:20])
    assert all(found.held & rule for rule in rules)
    for name in found.held:
        assert any(found.held & rule == {name} for rule in rules)
        assert found.culprits[name]


@given(st.integers(0, 30), st.sets(st.integers(0, 29)))
def test_the_first_step_past_a_point_is_found_among_those_that_can_be_tried(point, skipped):
    found = first_past(range(31), lambda step: None if step in skipped else step >= point)
    assert found == min(set(range(point, 31)) - skipped)
