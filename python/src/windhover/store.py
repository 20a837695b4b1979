"""A store of tapes and runs."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from windhover import _commands, _endpoint, _flags, _inputs
from windhover._flags import Setting
from windhover.results import Grid, Run, fresh_name, warned_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Plan: TypeAlias = str | os.PathLike[str]
"""A plan's text, or its file."""


def open(path: str | os.PathLike[str] | None = None, **flags: Setting) -> Store:
    """Returns the store in a folder, by default .windhover, or on the server that `nats` names. The first load creates it."""
    return Store(path, **flags)


class Store:
    """Each method runs one command, and its keywords are that command's flags. A store holds nothing open, and can be pickled."""

    def __init__(self, path: str | os.PathLike[str] | None = None, **flags: Setting) -> None:
        self.path = _flags.path(path or os.environ.get("WINDHOVER_STORE") or ".windhover")
        self.flags = _flags.flags({"store": self.path, **flags})

    def __repr__(self) -> str:
        return f"windhover.open({self.path!r})"

    def command(self, line: str, /, *args: str | os.PathLike[str], **flags: Setting) -> Any:
        """Runs any command on this store and returns its JSON, as in `store.command("ingest actions", "splits.csv")`."""
        return json.loads(self.output(line, *args, json=True, **flags))

    def output(self, line: str, /, *args: str | os.PathLike[str], **flags: Setting) -> bytes:
        """Is `command`, and returns what was printed."""
        program, *words = line.split()
        operands = ["--", *map(_flags.text, args)] if args else []
        return _commands.output(program, [*words, *self.flags, *_flags.flags(flags), *operands])

    def load(
        self,
        *data: pd.DataFrame | pl.DataFrame | pl.LazyFrame | str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
        **flags: Setting,
    ) -> list[str]:
        """Loads frames, files, globs or folders as `ingest load` does, and returns the tapes' names.

        A frame that names no symbol is of `symbol`, or else of `name`.
        """
        sources = [each for item in data for each in _inputs.sources(item)]
        if flags.get("symbol") is None and flags.get("name") and all(map(_inputs.lacks_symbols, sources)):
            flags["symbol"] = str(flags["name"]).upper()
        with _commands.scratch() as folder:
            paths = [_inputs.data_file(source, folder / f"frame{i}") for i, source in enumerate(sources, 1)]
            return [tape["name"] for tape in self.command("ingest load", *paths, **flags).get("tapes") or []]

    def tapes(self) -> pd.DataFrame:
        return _listing(self.command("ingest ls")["tapes"], ["name", "date", "events", "bytes", "id"])

    def runs(self) -> pd.DataFrame:
        leading = ["name", "label", "status", "trust", "date", "days", "fills", "net", "run_id"]
        return _listing(self.command("projector ls")["runs"], leading)

    def __iter__(self) -> Iterator[str]:
        """Gives the runs' names."""
        return (run["name"] for run in self.command("projector ls")["runs"] or [])

    def __getitem__(self, name: str) -> Run:
        """Returns a stored run by its name, or the start of its id."""
        return Run(self, name, self.command("projector blotter", name))

    def backtest(self, plan: Plan | None = None, *, tapes: Setting, name: str | None = None, **flags: Setting) -> Run:
        """Runs a plan, or the `agent` that a SPEC names, as `driver run` does."""
        name = name or fresh_name("backtest")
        with _commands.scratch() as folder:
            file = None if plan is None else _inputs.plan_file(plan, folder)
            return warned_of(Run(self, name, self.command("driver run", tape=tapes, plan=file, name=name, **flags)))

    def run(self, decide: _endpoint.Decide, *, tapes: Setting, name: str | None = None, **flags: Setting) -> Run:
        """Runs a function from a frame to a turn.

        If it raises, so does this, and the same call with the same `name` carries on from that frame. An object
        that keeps state is first told of the earlier turns, through its method `resume(frame, turn)`.
        """
        if not callable(decide):
            raise TypeError("run takes a function from a frame to a turn; for a plan, call backtest")
        label = _endpoint.name_of(decide)
        name = name or fresh_name(_inputs.file_stem(label))
        usual: dict[str, Setting] = {"label": label, "model": label, "model_version": _endpoint.version_of(decide), "turn_timeout": "24h"}
        with _commands.scratch() as folder, _endpoint.Endpoint(decide) as endpoint, tempfile.TemporaryFile() as stdout:
            # Any user of the machine can read a command line, so the address goes in a file.
            config = folder / "agent.json"
            config.write_text(json.dumps({"agent": endpoint.url}))
            args = _flags.flags(usual | flags | {"tape": tapes, "name": name, "config": config, "json": True})
            with _commands.started("driver", ["run", *self.flags, *args], stdout) as driver:
                try:
                    endpoint.serve(driver)
                except BaseException as fault:
                    fault.add_note(f"The run has stopped. The same function carries it on, given name={name!r}.")
                    raise
            stdout.seek(0)
            run = Run(self, name, json.load(stdout))
        # The version covers the function's source but not what it reads, so the stored result may not be this function's.
        if not endpoint.asked:
            raise _commands.BadInput(f"the run {name} is finished, so {label} was not called; give another name, or read store[{name!r}]")
        return warned_of(run)

    def grid(
        self,
        plans: Plan | Mapping[str, Plan] | None = None,
        *,
        tapes: Setting,
        agents: Setting = None,
        jobs: int | None = None,
        **keys: Setting,
    ) -> Grid:
        """Runs a plan, several by their labels, or any `agents`, as `driver grid` does. The keywords are the keys of its file.

        Without a `name`, the same call has the same name, and so does only what is missing.
        """
        labelled = plans if isinstance(plans, Mapping) else {} if plans is None else {"": plans}
        design: dict[str, Setting] = {_flags.flag_name(key): value for key, value in keys.items()}
        design |= {"tapes": _flags.items(tapes), "agents": _flags.items(agents)}
        written: Any = _flags.document(design)
        digest = hashlib.sha256(json.dumps([written, _flags.document(labelled)], sort_keys=True).encode())
        name = written.setdefault("name", "grid-" + digest.hexdigest()[:8])
        with _commands.scratch() as folder:
            for i, (label, plan) in enumerate(labelled.items()):
                spec = "plan:" + _inputs.plan_file(plan, folder, f"{label}.{i}" if label else "plan")
                written["agents"].append({"spec": spec, "label": label} if label else spec)
            file = folder / "grid.json"
            file.write_text(json.dumps(written, indent=1, ensure_ascii=False), encoding="utf-8")
            return Grid(self, name, self.command("driver grid", file, as_="grid", jobs=jobs))


def _listing(rows: list[dict[str, Any]] | None, leading: list[str]) -> pd.DataFrame:
    import pandas as pd

    table = pd.json_normalize(rows or []).drop(columns="score.days", errors="ignore")
    table = table.astype({column: float for column in table if str(column).startswith("pnl.")})
    table = table.rename(columns=lambda column: column.removeprefix("pnl."))
    return table.reindex(columns=[*leading, *table.columns.difference(leading)])
