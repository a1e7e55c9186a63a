"""The squarified treemap layout (Bruls, Huizing and van Wijk 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# In pixels. A tile's children are inset by the label's height at the top, and by the padding.
_LABEL_HEIGHT, _PADDING = 26, 3
_MIN_INNER_SIDE = 60


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float


def layout_boxes(sizes: Sequence[float], bounds: Box) -> list[Box]:
    """Partition `bounds` into near-square boxes with areas proportional to the positive `sizes`.

    The boxes are returned in the order of `sizes`.
    """
    scale = bounds.width * bounds.height / sum(sizes)
    remaining = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    boxes: dict[int, Box] = {}
    while remaining:
        side = min(bounds.width, bounds.height)
        areas = [sizes[index] * scale for index in remaining]
        row_size = 1
        while row_size < len(areas) and (
            _compute_max_aspect_ratio(areas[: row_size + 1], side)
            <= _compute_max_aspect_ratio(areas[:row_size], side)
        ):
            row_size += 1
        thickness = sum(areas[:row_size]) / side
        is_landscape = bounds.width >= bounds.height
        offset = 0.0
        for index, area in zip(remaining[:row_size], areas, strict=False):
            length = area / thickness
            boxes[index] = (
                Box(bounds.x, bounds.y + offset, thickness, length)
                if is_landscape
                else Box(bounds.x + offset, bounds.y, length, thickness)
            )
            offset += length
        bounds = (
            Box(bounds.x + thickness, bounds.y, bounds.width - thickness, bounds.height)
            if is_landscape
            else Box(bounds.x, bounds.y + thickness, bounds.width, bounds.height - thickness)
        )
        remaining = remaining[row_size:]
    return [boxes[index] for index in range(len(sizes))]


def _compute_max_aspect_ratio(areas: list[float], side: float) -> float:
    """Return the worst aspect ratio in a row of length `side`. `areas` must be descending."""
    thickness_squared = (sum(areas) / side) ** 2
    return max(areas[0] / thickness_squared, thickness_squared / areas[-1])


@dataclass(frozen=True)
class Tile:
    """A treemap item, its box in percent of the map, and the tiles nested in it."""

    item: Any
    box: Box
    children: list[Tile]


def layout_treemap(items: Sequence[Any], width: float, height: float) -> list[Tile]:
    """Lay out `items`, which have a `size` and `children`, as a treemap of up to two levels.

    `width` and `height` are the map's approximate size in pixels. The boxes are in percent.
    """

    def to_percent(box: Box) -> Box:
        x_scale, y_scale = 100 / width, 100 / height
        values = box.x * x_scale, box.y * y_scale, box.width * x_scale, box.height * y_scale
        return Box(*(round(value, 2) for value in values))

    def layout_level(items: Sequence[Any], bounds: Box, include_children: bool) -> list[Tile]:
        boxes = layout_boxes([item.size for item in items], bounds) if items else []
        tiles = []
        for item, box in zip(items, boxes, strict=True):
            inner = Box(
                box.x + _PADDING,
                box.y + _LABEL_HEIGHT,
                box.width - 2 * _PADDING,
                box.height - _LABEL_HEIGHT - _PADDING,
            )
            is_nested = include_children and min(inner.width, inner.height) >= _MIN_INNER_SIDE
            children = layout_level(item.children, inner, False) if is_nested else []
            tiles.append(Tile(item, to_percent(box), children))
        return tiles

    return layout_level(items, Box(0, 0, width, height), True)
