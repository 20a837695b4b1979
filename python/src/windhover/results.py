"""Runs and grids. Every figure comes from `projector`."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from windhover import _commands, _flags, _notebook
from windhover._flags import Setting

if TYPE_CHECKING:
    import pandas as pd

    from windhover.store import Store


class _Results:
    """The lists that a run and a grid both have. docs/tables.md gives their columns."""

    _is_grid = False

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name

    def _project(self, command: str, **flags: Setting) -> Any:
        return self.store.command("projector " + command, self.name, grid=self._is_grid, **flags)

    def _table(self, sheet: str) -> pd.DataFrame:
        import pandas as pd

        with _commands.scratch() as folder:
            self._project("table", sheet=sheet, output=folder / "table.parquet")
            return pd.read_parquet(folder / "table.parquet")

    @cached_property
    def fills(self) -> pd.DataFrame:
        return self._table("fills")

    @cached_property
    def orders(self) -> pd.DataFrame:
        return self._table("orders")

    @cached_property
    def round_trips(self) -> pd.DataFrame:
        return self._table("round-trips")

    @cached_property
    def days(self) -> pd.DataFrame:
        return self._table("days")

    @cached_property
    def equity(self) -> pd.DataFrame:
        return self._table("equity")

    @cached_property
    def wakes(self) -> pd.DataFrame:
        return self._table("wakes")

    def audit(self, *, deep: bool = True) -> Mapping[str, Any]:
        """Returns what was checked, or raises Error if the audit fails."""
        report: Mapping[str, Any] = self._project("audit", deep=deep)
        return report

    def report(self, path: str | os.PathLike[str], **flags: Setting) -> None:
        """Writes one self-contained page."""
        self._project("report", output=_flags.path(path), **flags)

    def transcript(self, path: str | os.PathLike[str]) -> None:
        """Writes each call's prompt, reply and reward as JSON Lines."""
        self._project("transcript", output=_flags.path(path))


class Run(_Results):
    """A stored run. Each of its data frames is fetched when it is first used."""

    def __init__(self, store: Store, name: str, blotter: Mapping[str, Any]) -> None:
        super().__init__(store, name)
        self.blotter = blotter
        """The JSON of docs/blotters.md, whose amounts are exact decimals."""

    @property
    def run_id(self) -> str | None:
        """None while the run is unfinished."""
        return self.blotter.get("run_id")

    @property
    def net(self) -> float:
        return float(self.blotter["pnl"]["net"])

    @property
    def status(self) -> str:
        return str(self.blotter["status"])

    @property
    def trust(self) -> str:
        return str(self.blotter["trust"])

    @cached_property
    def stats(self) -> Mapping[str, Any]:
        """The figures of docs/tearsheet.md, such as "sharpe" and "max_drawdown". One that is undefined is None."""
        return {key: value for key, value in self._tearsheet.items() if key not in ("days", "excursions")}

    @cached_property
    def _tearsheet(self) -> Mapping[str, Any]:
        sheet: Mapping[str, Any] = self.store.command("projector stats", self.name)
        return sheet

    def replay(self, *, name: str | None = None, **flags: Setting) -> Run:
        """Runs the same turns again, under any other rules that are given."""
        name = name or fresh_name("replay")
        return warned_of(Run(self.store, name, self.store.command("driver replay", self.name, name=name, **flags)))

    def __repr__(self) -> str:
        return f"<Run {self.name}: net {self.net:+,.2f}, {self.status}, {self.trust}>"

    def _repr_html_(self) -> str:
        return _notebook.run(self.name, self._tearsheet, self.blotter.get("reasons") or [])


class Grid(_Results):
    """A finished grid. Its lists hold the rows of all its runs, with a column for each parameter."""

    _is_grid = True

    def __init__(self, store: Store, name: str, summary: Mapping[str, Any]) -> None:
        super().__init__(store, name)
        self.summary = summary
        """The board's JSON, as in docs/board.md."""

    @cached_property
    def board(self) -> pd.DataFrame:
        """A row for each agent, best first."""
        import pandas as pd

        printed = io.BytesIO(self.store.output("projector board", self.name, csv=True))
        rows = pd.read_csv(printed, keep_default_na=False, na_values="", dtype={"label": str})
        # The CSV guards a label such as "+stop" from a spreadsheet with an apostrophe, which the other tables lack.
        return rows.replace(r"^'(?=[-+=@])", "", regex=True)

    @property
    def verdict(self) -> str:
        """Says in words whether the ranking is more than chance."""
        return "\n".join(line for division in self.summary["divisions"] for line in division["verdict"])

    def __repr__(self) -> str:
        return f"<Grid {self.name}: {self.summary['counts']['settled']} runs>\n{self.verdict}"

    def _repr_html_(self) -> str:
        return _notebook.board(self.name, self.verdict, self.board)


def warned_of(run: Run) -> Run:
    """Says what the command line would have printed beside the net: that the run did not do as it was told."""
    if invalid := run.blotter["outcomes"]["invalid"]:
        _commands.log.warning("%d of the turns were invalid, and became stand-downs. The run's `wakes` say why.", invalid)
    if refusals := [notice for notice in run.blotter["notices"] if notice["kind"] == "refusal"]:
        commonest = max(refusals, key=lambda notice: notice["count"])
        count, why = run.blotter["counts"]["refusals"], commonest.get("detail") or commonest.get("code")
        _commands.log.warning('%d of the orders and actions were refused, such as: %s. `blotter["notices"]` has all.', count, why)
    return run


def fresh_name(stem: str) -> str:
    return f"{stem}-{os.urandom(4).hex()}"
