"""What a chart shows. Its title, labels and legend are set as HTML, where long names can wrap."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Style = Literal["line", "dashed", "joined", "steps", "dots", "cloud", "hollow", "ring"]
# style.css gives each colour for the light theme and the dark one.
PALETTE = tuple(f"var(--series-{n})" for n in range(1, 7))
BLUE, ORANGE, GREY = PALETTE[0], PALETTE[1], "var(--grey)"


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Style = "line"
    colour: str = BLUE
    # Half the length of each point's error bar.
    spread: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    notes: list[str] = field(default_factory=list)
    x_ticks: dict[float, str] = field(default_factory=dict)
    whole_x: bool = False
    # Higher values run off the chart.
    ceiling: float | None = None
