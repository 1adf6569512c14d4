"""A tournament's page: the standings, and a cross table in which a result plays its fight."""

import itertools
from html import escape

from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.phenotype.develop import grow
from jaxgene.view import page
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing

WATCHED = 32  # the best entries, whose fights with each other are on the page
_FIGHT_BYTES = 16_000_000  # shared among those
_COLUMNS = ("wins", "draws", "losses", "points")


def tournament_page(held: RoundRobin) -> str:
    count, watched = len(held.entries), min(len(held.entries), WATCHED)
    pairs = list(itertools.combinations(range(watched), 2))[::-1]  # the viewer opens on the last
    budget = min(_FIGHT_BYTES // len(pairs), 150_000)
    fights = [page.pack_fight(held.typical_fight(i, j), budget, signals=False) for i, j in pairs]
    reach = "" if watched == count else f" among the best {watched}"
    parts = [
        "<h1>Tournament</h1>",
        page.text(
            f"Each two of the {count} entries fought {held.starts} times. The first to touch the "
            "other's root sphere wins, and one that breaks the physics loses. A win is one point "
            "and a draw a half. Ratings are Elo, about a mean of 0, with 95% margins."
        ),
        _standings(held),
        "<h2>Cross table</h2>",
        page.text(
            "The row's wins and losses against the column; the rest were draws. Pick a result"
            f"{reach} to watch the first fight won by the side that won more."
        ),
        _cross_table(held, {pair: k for k, pair in enumerate(pairs)}),
        page.viewer(),
    ]
    if held.skipped:
        rows = [[entry["name"], entry["reason"]] for entry in held.skipped]
        parts += ["<h2>Skipped</h2>", page.table(["Entry", "Why"], rows)]
    return page.page("jaxgene: tournament", f"<main>{''.join(parts)}</main>", fights)


def _standings(held: RoundRobin) -> str:
    rows = []
    for number, (entry, row) in enumerate(zip(held.entries, held.standings, strict=True)):
        picture = portrait(standing(grow(entry.creature)), (72, 52)) if number < WATCHED else None
        cells = [
            str(row["rank"]),
            page.image(picture, "") if picture else "",
            escape(row["name"]),
            *(f"{row[name]:g}" for name in _COLUMNS),
            f"{row['rating']}&nbsp;±&nbsp;{row['rating_error']}",
        ]
        rows.append(f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>")
    heads = "".join(f"<th>{h.title()}</th>" for h in ("rank", "", "entry", *_COLUMNS, "rating"))
    table = f'<table class="standings"><tr>{heads}</tr>{"".join(rows)}</table>'
    return f'<div class="scroll">{table}</div>'


def _cross_table(held: RoundRobin, fights: dict[tuple[int, int], int]) -> str:
    names = [escape(entry.name) for entry in held.entries]

    def cell(i: int, j: int) -> str:
        if i == j:
            return "<td></td>"
        won, lost = held.wins[i, j], held.wins[j, i]
        margin, text = (won - lost) / held.starts, f"{won}-{lost}"
        tint = f"rgba({'20,80,205' if margin > 0 else '220,60,20'},{0.45 * abs(margin):.2f})"
        if (fight := fights.get((min(i, j), max(i, j)))) is not None:
            title = f"{names[i]} against {names[j]}: {won} won, {lost} lost"
            text = f'<button data-fight="{fight}" title="{title}">{text}</button>'
        return f'<td style="background:{tint}">{text}</td>'

    numbers = range(len(names))
    heads = "".join(f'<th title="{names[j]}">{j + 1}</th>' for j in numbers)
    rows = "".join(
        f'<tr><th scope="row" title="{names[i]}">{i + 1}. {names[i]}</th>'
        f"{''.join(cell(i, j) for j in numbers)}</tr>"
        for i in numbers
    )
    return f'<div class="scroll"><table class="cross"><tr><th></th>{heads}</tr>{rows}</table></div>'
