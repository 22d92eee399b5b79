"""Where to draw a run's tasks and arrows. Graphviz places boxes only, so that it needs no fonts."""

import math
from typing import NamedTuple

import pygraphviz

from daglings.display.labels import state_counts, state_label
from daglings.record import Run

MAX_DRAWN_TASKS = 60
# Nobody can follow more, and Graphviz would need many seconds to place them.
MAX_DRAWN_ARROWS = 150
BOX_HEIGHT = 42

_POINTS_PER_INCH = 72
_CHARACTER_WIDTH = 7.4
_ROW_WIDTH = 640
_GAP = 12
_TONES_WORST_FIRST = ["bad", "wary", "quiet", "good"]

Point = tuple[float, float]


class Box(NamedTuple):
    task_id: str
    states: str
    tone: str
    centre: Point
    width: float
    height: float = BOX_HEIGHT


class Arrow(NamedTuple):
    curve: list[Point]
    """A start, then three points for each cubic Bézier piece."""
    tip: Point
    degrees: float


class Drawing(NamedTuple):
    size: Point
    boxes: list[Box]
    arrows: list[Arrow]


def layout(run: Run) -> Drawing | None:
    parents = {task.task_id: task.upstream for task in run.tasks}
    if not 0 < len(parents) <= MAX_DRAWN_TASKS or sum(map(len, parents.values())) > MAX_DRAWN_ARROWS:
        return None
    boxes = [_box(run, task_id) for task_id in run.task_ids]
    if not any(parents.values()):
        return _in_rows(boxes)
    graph = pygraphviz.AGraph(directed=True, rankdir="LR", ordering="out", nodesep=0.15, ranksep=0.5)
    graph.node_attr.update(shape="box", label="", fixedsize=True, height=BOX_HEIGHT / _POINTS_PER_INCH)
    numbers = {box.task_id: number for number, box in enumerate(boxes)}
    for number, box in enumerate(boxes):
        graph.add_node(number, width=box.width / _POINTS_PER_INCH)
    # Added last to first, the tasks that follow one task are drawn in the order of the list.
    for task_id, number in reversed(numbers.items()):
        graph.add_edges_from((numbers[parent], number) for parent in parents[task_id])
    graph.layout(prog="dot")
    placed = [box._replace(centre=_point(graph.get_node(numbers[box.task_id]).attr["pos"])) for box in boxes]
    return Drawing(
        _point(graph.graph_attr["bb"]), placed, [_arrow(edge.attr["pos"]) for edge in graph.edges()]
    )


def _in_rows(boxes: list[Box]) -> Drawing:
    """Put tasks with no arrows in rows. Graphviz would put them in one tall column."""
    placed = []
    x = y = 0.0
    for box in boxes:
        if x and x + box.width > _ROW_WIDTH:
            x, y = 0, y + BOX_HEIGHT + _GAP
        placed.append(box._replace(centre=(x + box.width / 2, y + BOX_HEIGHT / 2)))
        x += box.width + _GAP
    return Drawing((max(box.centre[0] + box.width / 2 for box in placed), y + BOX_HEIGHT), placed, [])


def _box(run: Run, task_id: str) -> Box:
    instances = run.instances(task_id)
    states = state_counts(instances)
    tone = min((state_label(task.state).tone for task in instances), key=_TONES_WORST_FIRST.index)
    return Box(task_id, states, tone, (0, 0), 24 + _CHARACTER_WIDTH * max(len(task_id), len(states)))


def _point(text: str) -> Point:
    *_, x, y = text.split(",")
    return float(x), float(y)


def _arrow(spline: str) -> Arrow:
    tip, *curve = map(_point, spline.split())
    return Arrow(curve, tip, math.degrees(math.atan2(tip[1] - curve[-1][1], tip[0] - curve[-1][0])))
