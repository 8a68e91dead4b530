"""Labels for the points of a map, placed so that none covers another or a point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricspace.metrics.ranking import Floats
from metricspace.plots.base import RULE, plain

PADDING = 34  # pixels around the outermost points
CROWD_SAMPLE = 250
NO_POINTS = np.empty((0, 2))
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_GAPS = np.array([0, 8, 18, 30, 45, 62, 82, 105, 135])


@dataclass(frozen=True)
class Frame:
    """A plot area with equal axes: its corners in the data's units, and its size in pixels."""

    low: Floats
    high: Floats
    width: int
    height: int

    @classmethod
    def around(cls, points: Floats, width: int, height: int, padding: int = PADDING) -> "Frame":
        low, high, size = points.min(axis=0), points.max(axis=0), np.array([width, height])
        per_pixel = ((high - low) / (size - 2 * padding)).max() or 1 / height
        centre, half = (low + high) / 2, size * per_pixel / 2
        return cls(centre - half, centre + half, width, height)

    @property
    def x_range(self) -> list[float]:
        return [float(self.low[0]), float(self.high[0])]

    @property
    def y_range(self) -> list[float]:
        return [float(self.low[1]), float(self.high[1])]

    def pixels(self, points: Floats) -> Floats:
        return (points - self.low) / (self.high - self.low) * [self.width, self.height]


def label_offsets(
    anchors: Floats,
    halves: Floats,
    clearance: Floats,
    size: tuple[int, int],
    crowd: Floats = NO_POINTS,
) -> tuple[Floats, Floats]:
    """Compute each label's centre relative to its anchor, and its gap from it, in pixels.

    The most crowded point goes first, and takes the nearest free place. Covering points of the
    `crowd` is allowed, but avoided.
    """
    apart = np.linalg.norm(anchors[:, None] - anchors, axis=2)
    crowding = np.exp(-apart / 30)
    centres, extents = anchors.copy(), np.column_stack([clearance, clearance])
    offsets, gaps = np.zeros_like(anchors), np.zeros(len(anchors))
    for point in np.argsort(-crowding.sum(axis=1), kind="stable"):
        reach = halves[point] + clearance[point] + 1
        to_edge = (reach / np.maximum(np.abs(_DIRECTIONS), 1e-9)).min(axis=1)
        tries = (_DIRECTIONS * (to_edge + _GAPS[:, None])[..., None]).reshape(-1, 2)
        places = anchors[point] + tries

        depth = halves[point] + extents - np.abs(places[:, None] - centres)
        covered = depth.clip(min=0).prod(axis=2).sum(axis=1)
        outside = np.maximum(halves[point] - places, places + halves[point] - size).clip(min=0)
        # Among free places, prefer one that is near its own point and far from the others.
        closeness = np.exp(-np.linalg.norm(places[:, None] - anchors, axis=2) / 25)
        confusion = np.delete(closeness, point, axis=1).sum(axis=1)
        hidden = (np.abs(places[:, None] - crowd) < halves[point]).all(axis=2).sum(axis=1)
        gap = _GAPS.repeat(len(_DIRECTIONS))
        best = np.argmin(
            1e3 * (covered + 20 * outside.sum(axis=1)) + gap + 14 * confusion + 15 * hidden
        )

        offsets[point], gaps[point] = tries[best], gap[best]
        centres, extents = np.vstack([centres, places[best]]), np.vstack([extents, halves[point]])
    return offsets, gaps


def label_annotations(
    points: Floats,
    texts: Sequence[str],
    frame: Frame,
    *,
    hover: Sequence[str] = (),
    clearance: float | Sequence[float] = 8,
    font_size: int = 12,
    crowd: Floats = NO_POINTS,
) -> list[dict[str, Any]]:
    """Make Plotly annotations, with a leader line wherever a label had to move from its point."""
    halves = np.array([[0.36 * font_size * len(text) + 3, 0.6 * font_size + 2] for text in texts])
    room = np.broadcast_to(np.asarray(clearance, dtype=np.float64), len(texts))
    some = frame.pixels(crowd[:: 1 + len(crowd) // CROWD_SAMPLE])
    offsets, gaps = label_offsets(
        frame.pixels(points), halves, room, (frame.width, frame.height), some
    )
    return [
        {
            "x": float(x),
            "y": float(y),
            "text": plain(texts[place]),
            "font": {"size": font_size, "weight": 600},
            "borderpad": 0,
        }
        | _moved(float(across), float(up), float(room[place]), with_line=gaps[place] > 0)
        | ({"hovertext": plain(hover[place])} if hover else {})
        for place, ((x, y), (across, up)) in enumerate(zip(points, offsets, strict=True))
    ]


def _moved(across: float, up: float, clearance: float, with_line: bool) -> dict[str, Any]:
    """Offset a label. The browser measures even invisible lines, so most labels have none."""
    if not with_line:
        return {"showarrow": False, "xshift": across, "yshift": up}
    line = {"arrowhead": 0, "arrowwidth": 1, "arrowcolor": RULE, "standoff": clearance - 2}
    return line | {"ax": across, "ay": -up}
