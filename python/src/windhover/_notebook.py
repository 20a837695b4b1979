"""Draws runs and boards for a notebook, as HTML with no script."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = (
    ("Net", "net", "+,.2f"),
    ("Return", "total_return", "+.2%"),
    ("Sharpe", "sharpe", ".2f"),
    ("Volatility", "volatility", ".2%"),
    ("Max drawdown", "max_drawdown", ".2%"),
)
_BOARD_COLUMNS = ["rank", "label", "days", "mean_r", "ci_low", "ci_high", "p_holm", "drawdown_r", "trust"]
_WIDTH, _HEIGHT, _MARGIN = 640, 180, 18


def run(name: str, sheet: Mapping[str, Any], reasons: Sequence[object]) -> str:
    heads = "".join(f"<th>{title}</th>" for title, _, _ in _FIGURES)
    cells = "".join(f"<td>{'-' if sheet.get(key) is None else format(sheet[key], form)}</td>" for _, key, form in _FIGURES)
    notes = "".join(f"<div><small>{escape(str(note))}</small></div>" for note in [*reasons, *(sheet.get("notes") or [])])
    title = f"<b>{escape(name)}</b> ({escape(sheet['status'])}, {escape(sheet['trust'])})"
    return f"<div><p>{title}</p><table><tr>{heads}</tr><tr>{cells}</tr></table>{_equity(sheet)}{notes}</div>"


def _equity(sheet: Mapping[str, Any]) -> str:
    days = sheet.get("days") or []
    if len(days) < 2:
        return ""
    values: list[float] = [sheet["capital"], *(day["equity"] for day in days)]
    low, high = min(values), max(values)

    def y(value: float) -> float:
        return _MARGIN + (high - value) / (high - low or 1) * (_HEIGHT - 2 * _MARGIN)

    points = " ".join(f"{i / len(days) * _WIDTH:.1f},{y(value):.1f}" for i, value in enumerate(values))
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" style="max-width:100%" role="img" aria-label="Equity at each close"'
        ' font-size="11" fill="currentColor">'
        f'<path d="M0 {y(values[0]):.1f}H{_WIDTH}" stroke="gray" stroke-dasharray="3"/>'
        f'<polyline points="{points}" fill="none" stroke="#2a7de1" stroke-width="1.5"/>'
        f'<text y="11">Equity at each close, between {low:,.0f} and {high:,.0f}</text>'
        f'<text y="{_HEIGHT - 3}">{escape(days[0]["date"])}</text>'
        f'<text x="{_WIDTH}" y="{_HEIGHT - 3}" text-anchor="end">{escape(days[-1]["date"])}</text></svg>'
    )


def board(name: str, verdict: str, rows: pd.DataFrame) -> str:
    columns = _BOARD_COLUMNS + (["division"] if rows["division"].nunique() > 1 else [])
    table = rows[columns].to_html(index=False, na_rep="", max_rows=30, float_format="{:.4g}".format)
    lines = "".join(f"<div>{escape(line)}</div>" for line in verdict.splitlines())
    return f"<div><p><b>{escape(name)}</b></p>{lines}{table}</div>"
