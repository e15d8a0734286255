"""Draws a tree from left to right, with a line for each rule: its answer, a bar and its size."""

from typing import TYPE_CHECKING

from msgspec import Struct

from oner_sql.display.charts import Legend, TreeBox, TreeChart, ValueAxis
from oner_sql.display.plots import canvas
from oner_sql.display.plots.canvas import HIGH, INK, LINE, LOW, POINTS_PER_INCH, SOFT, WASH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Lengths are in points, at this size of font. Smaller axes scale both down.
_FONT_SIZE = 9
_LETTER_WIDTH = _FONT_SIZE * canvas.CHARACTER_WIDTH
_ROW_HEIGHT = 40
_ROOT_WIDTH = 52
_GAP = 20
_PADDING = 5
# The widths of the columns to the right of the leaves.
_NUMBER_WIDTH, _BAR_WIDTH, _ANSWER_WIDTH, _SIZE_WIDTH = 50, 130, 100, 125
# A box's text, in letters and in lines.
_FEWEST_LETTERS, _MOST_LETTERS, _MOST_LINES = 10, 30, 3
_ANSWER_LETTERS = 16
_LEGEND_LINE_HEIGHT, _LEGEND_LINES = 16, 18
# Heights on the axes, where each leaf's row is 1 high.
_BAR_HEIGHT = 0.5
_HEADING = -0.8


def size(chart: TreeChart) -> tuple[float, float]:
    """Return the width and height in inches, with room for the title and any legend."""
    width, height = _extent(chart.root)
    if isinstance(chart.scale, Legend):
        lines = [chart.scale.title, *chart.scale.names]
        width += 50 + 1.2 * _LETTER_WIDTH * max(len(canvas.short(line)) for line in lines)
        height = max(height, _LEGEND_LINE_HEIGHT * min(len(lines), _LEGEND_LINES))
    return width / POINTS_PER_INCH + 0.3, height / POINTS_PER_INCH + 0.9


def scale_to_fit(chart: TreeChart, ax: "Axes") -> float:
    """Return how much the tree must shrink to fit on the axes."""
    width, height = _extent(chart.root)
    across, down = canvas.size_in_points(ax)
    return min(across / width, down / height, 1)


def draw(chart: TreeChart, ax: "Axes", scale: float = 1) -> "Axes":
    leaves = chart.root.leaves
    width, _ = _extent(chart.root)
    drawing = _Drawing(
        ax,
        letters=_letters_by_depth(chart.root),
        rows={leaf: row for row, leaf in enumerate(leaves)},
        edge=width - _NUMBER_WIDTH - _BAR_WIDTH - _ANSWER_WIDTH - _SIZE_WIDTH,
        font_size=_FONT_SIZE * scale,
    )
    drawing.subtree(chart.root, depth=0, left=0)
    drawing.figures()
    if isinstance(chart.scale, Legend):
        drawing.class_bars(chart.scale)
    else:
        drawing.value_bars(chart.scale)
    canvas.set_title(chart.title, ax)
    ax.set(xlim=(-1, width), ylim=(len(leaves) - 0.45, -1.15))
    ax.set_axis_off()
    return ax


def _letters_by_depth(root: TreeBox) -> list[int]:
    """Return how many letters wide the boxes are at each depth below the root."""
    widths = []
    boxes = root.children
    while boxes:
        longest = max(len(box.condition) for box in boxes)
        widths.append(min(max(longest, _FEWEST_LETTERS), _MOST_LETTERS))
        boxes = [child for box in boxes for child in box.children]
    return widths


def _extent(root: TreeBox) -> tuple[float, float]:
    """Return the drawing's width and height in points."""
    boxes = sum(n * _LETTER_WIDTH + 2 * _PADDING + _GAP for n in _letters_by_depth(root))
    width = _ROOT_WIDTH + boxes + _NUMBER_WIDTH + _BAR_WIDTH + _ANSWER_WIDTH + _SIZE_WIDTH
    return width, _ROW_HEIGHT * (len(root.leaves) + 0.7)


class _Drawing(Struct, frozen=True):
    """Axes that count points from left to right, and leaves from the top down."""

    ax: "Axes"
    letters: list[int]
    rows: dict[TreeBox, int]
    # Where the boxes end and the columns of figures begin.
    edge: float
    font_size: float

    @property
    def _bar_start(self) -> float:
        return self.edge + _NUMBER_WIDTH

    @property
    def _answer_start(self) -> float:
        return self._bar_start + _BAR_WIDTH + 8

    def _text(self, x: float, y: float, text: str, colour: str = INK, **style: str) -> None:
        self.ax.text(x, y, text, style or None, color=colour, size=self.font_size, va="center")

    def subtree(self, box: TreeBox, depth: int, left: float) -> float:
        """Draw a box and all that is below it, and return the height at which it stands."""
        if depth:
            letters = self.letters[depth - 1]
            width = letters * _LETTER_WIDTH + 2 * _PADDING
        else:
            letters = len(box.condition)
            width = _ROOT_WIDTH
        right = left + width
        if box.children:
            y = self._children(box, depth, right)
        else:
            y = self.rows[box]
            self.ax.plot([right, self.edge + 6], [y, y], color=LINE, linestyle=":", linewidth=0.8)
        text = canvas.wrapped(box.condition, letters, _MOST_LINES)
        height = _BAR_HEIGHT + 0.21 * text.count("\n")
        colour = WASH if box.children else "white"
        self.ax.barh(y, width, height, left, color=colour, edgecolor=LINE, linewidth=0.8, zorder=2)
        self._text(left + _PADDING, y, text)
        return y

    def _children(self, box: TreeBox, depth: int, right: float) -> float:
        """Draw a box's children and the lines to them, and return the height of their middle."""
        heights = [self.subtree(child, depth + 1, right + _GAP) for child in box.children]
        middle = (heights[0] + heights[-1]) / 2
        bend = right + _GAP / 2
        for child, height in zip(box.children, heights, strict=True):
            self.ax.plot(
                [right, bend, bend, right + _GAP],
                [middle, middle, height, height],
                color=LINE,
                linewidth=0.8 + 4 * child.share,
                zorder=1,
            )
        return middle

    def figures(self) -> None:
        """Write each leaf's number, answer and size."""
        size_end = self._bar_start + _BAR_WIDTH + _ANSWER_WIDTH + _SIZE_WIDTH
        for leaf, y in self.rows.items():
            answer = canvas.short(leaf.answer, _ANSWER_LETTERS)
            self._text(self._bar_start - 6, y, leaf.number, SOFT, ha="right")
            self._text(self._answer_start, y - 0.15 if leaf.detail else y, answer, weight="bold")
            self._text(self._answer_start, y + 0.17, leaf.detail, SOFT)
            self._text(size_end, y, leaf.size, SOFT, ha="right")

    def class_bars(self, legend: Legend) -> None:
        """Draw a bar for each leaf, divided among the classes."""
        palette = legend.colours
        for leaf, y in self.rows.items():
            left = self._bar_start
            total = sum(leaf.bar)
            for weight, colour in zip(leaf.bar, palette, strict=True):
                if weight:
                    width = weight / total * _BAR_WIDTH
                    self.ax.barh(y, width, _BAR_HEIGHT, left, color=colour)
                    left += width
        self._text(self._bar_start, _HEADING, "True classes", SOFT)
        self._text(self._answer_start, _HEADING, "Predicts", SOFT)
        canvas.add_legend(legend, self.ax)

    def value_bars(self, axis: ValueAxis) -> None:
        """Draw a bar from zero to each leaf's value, and a line at the overall one."""

        def x(value: float) -> float:
            return self._bar_start + _BAR_WIDTH * axis.position(value)

        for leaf, y in self.rows.items():
            (value,) = leaf.bar
            colour = HIGH if value > axis.overall else LOW
            self.ax.barh(y, x(value) - x(0), _BAR_HEIGHT, x(0), color=colour)
        line = x(axis.overall)
        self.ax.plot([line, line], [-0.55, len(self.rows) - 0.6], color=INK, linestyle="--", lw=0.9)
        centre = min(line, self._bar_start + _BAR_WIDTH - 40)
        self._text(centre, _HEADING, f"Overall {axis.overall_text}", SOFT, ha="center")
        self._text(self._answer_start, _HEADING, axis.title, SOFT)
