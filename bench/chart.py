"""Draws the table of text queries in docs/performance.md, as the README's chart."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
COLOURS = {"Osmia": "#d98e04", "Polars": "#5b8db8", "DuckDB": "#8d99a6", "ClickHouse": "#c3c9d0"}
WIDTH = 720
BARS_LEFT = 170
LONGEST_BAR = 490
BAR_HEIGHT = 10
LEGEND_HEIGHT = 36
QUERY_HEIGHT = BAR_HEIGHT * (len(COLOURS) + 1)


def read_times() -> dict[str, dict[str, float]]:
    """Seconds by query and engine. An engine that was run in two ways has the better time."""
    lines = (DOCS / "performance.md").read_text().splitlines()
    first = next(place for place, line in enumerate(lines) if line.startswith("| Query | Osmia"))
    heading, _, *rows = (line.strip("| ").split(" | ") for line in takewhile(bool, lines[first:]))
    return {
        row[0]: {
            engine: min(
                float(cell.removesuffix(" s"))
                for name, cell in zip(heading, row, strict=True)
                if name.startswith(engine)
            )
            for engine in COLOURS
        }
        for row in rows
    }


def bar(left: float, top: float, width: float, engine: str, label: str) -> str:
    return (
        f'<rect x="{left}" y="{top}" width="{width:.0f}" height="{BAR_HEIGHT - 1}" '
        f'fill="{COLOURS[engine]}"/><text x="{left + width + 4:.0f}" y="{top + 8}">{label}</text>'
    )


def draw(times: dict[str, dict[str, float]]) -> Iterator[str]:
    height = LEGEND_HEIGHT + QUERY_HEIGHT * len(times)
    scale = LONGEST_BAR / max(max(engines.values()) for engines in times.values())
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="10" fill="#24292f">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    for place, engine in enumerate(COLOURS):
        yield bar(BARS_LEFT + 90 * place, 12, BAR_HEIGHT, engine, engine)
    for row, (query, engines) in enumerate(times.items()):
        top = LEGEND_HEIGHT + QUERY_HEIGHT * row
        place_text = f'x="{BARS_LEFT - 8}" y="{top + 24}" text-anchor="end"'
        yield f'<text {place_text} font-size="13">{query}</text>'
        for place, (engine, time) in enumerate(engines.items()):
            yield bar(BARS_LEFT, top + BAR_HEIGHT * place, time * scale, engine, f"{time:.2f} s")
    yield "</svg>\n"


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text("\n".join(draw(read_times())))
