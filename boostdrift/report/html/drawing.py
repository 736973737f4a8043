"""Drawing a chart as inline SVG, whose colours follow the page's theme."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, isfinite, log10

from markupsafe import Markup, escape

from boostdrift.report.html.charts import Chart, Series

WIDTH, HEIGHT = 330, 200
LEFT, RIGHT, TOP, BOTTOM = 54, 312, 6, 178
MOST_TICKS = 6
CHARACTER_WIDTH = 6.2
# The share of an axis that is left free at each end.
PADDING = 0.05
Point = tuple[float, float]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float) -> "Scale":
        finite = [value for value in values if isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        # Values that differ by rounding alone are drawn as one.
        room = PADDING * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
        return cls(low - room, high + room, start, end)

    def place(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, whole: bool = False) -> dict[float, str]:
        """Round numbers, written with as many digits as tell them apart."""
        least = max((self.high - self.low) / MOST_TICKS, int(whole))
        power = floor(log10(least))
        step = next(x * 10.0**power for x in (1, 2, 5, 10) if x * 10.0**power >= least)
        places = [n * step for n in range(ceil(self.low / step), floor(self.high / step) + 1)]
        largest, decimals = max(-self.low, self.high), -floor(log10(step) + 1e-6)
        if not 1e-4 <= largest < 1e15:
            digits = floor(log10(largest)) + decimals + 1
            return {x: f"{x:.{digits}g}" for x in places}
        thousands = int(log10(largest)) // 3 if largest >= 1e5 else 0
        unit, decimals = ("", "k", "M", "G", "T")[thousands], max(decimals + 3 * thousands, 0)
        return {x: f"{x / 1000**thousands:z,.{decimals}f}{unit}" for x in places}


def draw(chart: Chart) -> Markup:
    xs = [x for series in chart.series for x in series.x]
    ys = [y for series in chart.series for y in series.y]
    ys += [y for series in chart.series for bar in _error_bars(series) for _, y in bar]
    if chart.ceiling is not None:
        ys = [*(y for y in ys if y < chart.ceiling), chart.ceiling]
    across, up = Scale.around([*xs, *chart.x_ticks], LEFT, RIGHT), Scale.around(ys, BOTTOM, TOP)
    parts = [*_axes(chart, across, up)]
    parts += [shape for series in chart.series for shape in _shapes(series, across, up)]
    return Markup(f'<svg viewBox="0 0 {WIDTH} {HEIGHT}">{"".join(parts)}</svg>')


def _axes(chart: Chart, across: Scale, up: Scale) -> Iterator[str]:
    free = float("-inf")
    for value, label in sorted((chart.x_ticks or across.ticks(chart.whole_x)).items()):
        x, half = across.place(value), CHARACTER_WIDTH * len(label) / 2
        # A label that would run into the one before is left out.
        if x - half >= free:
            free = x + half + CHARACTER_WIDTH
            yield f'<path class="grid" d="M{x} {TOP}V{BOTTOM}"/>'
            yield f'<text x="{x}" y="{BOTTOM + 15}" text-anchor="middle">{escape(label)}</text>'
    for value, label in up.ticks().items():
        y = up.place(value)
        yield f'<path class="grid" d="M{LEFT} {y}H{RIGHT}"/>'
        yield f'<text x="{LEFT - 5}" y="{y}" dy="4" text-anchor="end">{label}</text>'


def _error_bars(series: Series) -> list[list[Point]]:
    points = zip(series.x, series.y, series.spread, strict=False)
    return [[(x, y - spread), (x, y + spread)] for x, y, spread in points if spread]


def _shapes(series: Series, across: Scale, up: Scale) -> Iterator[str]:
    def placed(points: Sequence[Point]) -> list[Point]:
        return [(across.place(x), up.place(y)) for x, y in points]

    def path(kind: str, lines: list[list[Point]]) -> str:
        step = "H{}V{}" if kind == "steps" else "L{} {}"
        moves = (
            "M{} {}".format(*first) + ("".join(step.format(*x) for x in rest) or "h0")
            for first, *rest in lines
        )
        return f'<path class="{kind}" d="{"".join(moves)}"/>'

    # A value that is not finite leaves a gap in a line.
    runs = groupby(zip(series.x, series.y, strict=True), lambda x: all(map(isfinite, x)))
    lines = [placed(list(points)) for finite, points in runs if finite]
    points = [point for line in lines for point in line]
    yield f'<g style="color:{series.colour}">'
    if series.style in ("line", "dashed", "joined", "steps"):
        yield path(series.style, lines)
    if series.style in ("joined", "dots", "cloud"):
        # A line of no length with round ends is a dot, and takes far fewer bytes than a circle.
        yield path("cloud" if series.style == "cloud" else "dots", [[x] for x in points])
    if series.style in ("hollow", "ring"):
        radius = 2.5 if series.style == "hollow" else 5
        yield from (
            f'<circle class="{series.style}" cx="{x}" cy="{y}" r="{radius}"/>' for x, y in points
        )
    if bars := _error_bars(series):
        yield path("error", list(map(placed, bars)))
    yield "</g>"
