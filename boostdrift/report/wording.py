"""Numbers, settings and lists as a report writes them."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import isinf, isnan
from typing import Any, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
METRIC_NAMES = {
    "sae": "summed absolute error",
    "brier": "Brier score",
    "poisson": "Poisson deviance",
    "gamma": "gamma deviance",
    "tweedie": "Tweedie deviance",
}
ACRONYM = re.compile(r"(rmsl?e|mse|mae|mape|auc|ndcg|f1|r2)(@\d+)?")


def metric_name(metric: str | None) -> str:
    if not metric:
        return "score"
    if ACRONYM.fullmatch(metric):
        return metric.upper()
    if metric.startswith("q0"):
        return f"pinball loss at {metric[1:]}"
    # A team's own metric is `module:function`, and keeps its spelling.
    return metric if ":" in metric else METRIC_NAMES.get(metric, metric.replace("_", " "))


def verdict_name(verdict: str) -> str:
    """Within a pass the word "broken" would alarm, and it does not say which side fails."""
    return "stops working" if verdict == "broken" else verdict


def percent(share: float | None) -> str:
    if share is None:
        return ""
    return f"{share:+.{2 if abs(share) < 0.1 else 0}%}"


def amount(share: float) -> str:
    """The size of a share, with two digits that count: 11%, 2.5%, 0.03%."""
    size = abs(share) * 100
    if size >= 10:
        return f"{size:,.0f}%"
    return "under 0.01%" if 0 < size < 0.01 else f"{size:.2g}%"


def span(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(percent, interval)) if interval else ""


def number(value: float | None) -> str:
    if value is None:
        return ""
    if isinstance(value, int) or abs(value) >= 10_000:
        return f"{value:,.0f}"
    if abs(value) >= 10:
        return f"{value:,.2f}"
    return f"{value:.4f}" if abs(value) >= 0.01 or not value else f"{value:.3g}"


def seconds(value: float) -> str:
    if value < 0.001:
        return "<1 ms"
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:,.1f} s"


def size(count: int | None) -> str:
    if count is None:
        return ""
    return f"{count / 1e6:,.1f} MB" if count >= 999_500 else f"{max(count / 1e3, 1):.0f} kB"


def as_yaml(value: Any) -> str:
    """On one line. JSON is YAML, except for these numbers and for characters that do not print."""
    if isinstance(value, float) and (isnan(value) or isinf(value)):
        return str(value).replace("nan", ".nan").replace("inf", ".inf")
    text = json.dumps(value, ensure_ascii=False, default=str)
    return "".join(x if x.isprintable() else f"\\U{ord(x):08x}" for x in text)


def settings(values: Mapping[str, Any]) -> str:
    """As YAML, ready to paste into params.yaml."""
    return "{" + ", ".join(f"{name}: {as_yaml(value)}" for name, value in values.items()) + "}"


def rounded_settings(values: Mapping[str, Any]) -> str:
    return settings({k: float(f"{v:.4g}") if type(v) is float else v for k, v in values.items()})


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def moves(changes: Mapping[str, Sequence[str | None]]) -> list[str]:
    return [f"{x} {old or 'absent'} -> {new or 'absent'}" for x, (old, new) in changes.items()]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]", " ", text)
