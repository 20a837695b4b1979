"""Writes data frames and plans to files, for the commands to read."""

import glob
import os
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from windhover import _flags


def file_stem(name: object) -> str:
    return re.sub(r"[^\w.+-]", "_", str(name))[:100].strip(".") or "_"


def sources(data: Any) -> list[Any]:
    """Opens a list, and expands a glob as a shell would."""
    if isinstance(data, list | tuple):
        return [source for item in data for source in sources(item)]
    if isinstance(data, str | os.PathLike) and not os.path.exists(data):
        return sorted(glob.glob(os.path.expanduser(data))) or [data]
    return [data]


def lacks_symbols(data: Any) -> bool:
    """Reports whether data is a frame with no word in its first row or above its columns' names."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        cells = [cell for row in data.lazy().head(1).collect().rows() for cell in row]
    elif pandas and isinstance(data, pandas.DataFrame) and data.columns.nlevels == 1:
        cells = [*data.head(1).to_numpy().flat, *data.head(1).index.to_frame().to_numpy().flat]
    else:
        return False
    has_column = any(re.search("symbol|ticker", str(name), re.IGNORECASE) for name in _column_names(data))
    return not has_column and not any(isinstance(cell, str) and not cell[:1].isdigit() for cell in cells)


def _column_names(data: Any) -> list[object]:
    return data.collect_schema().names() if hasattr(type(data), "collect_schema") else [*data.columns, *data.index.names]


def data_file(data: Any, stem: Path) -> str:
    """Returns a path as it is, and writes a pandas or Polars frame to a file."""
    if isinstance(data, str | os.PathLike):
        return _flags.path(data)
    # A frame can only be of a library that has been imported.
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        data.lazy().sink_parquet(f"{stem}.parquet")
    elif not (pandas and isinstance(data, pandas.DataFrame)):
        raise TypeError(f"cannot load a {type(data).__name__}; give a pandas or Polars DataFrame, or a path")
    elif data.columns.nlevels > 1:
        # As yfinance returns it. `ingest` knows that header in a CSV file.
        data.to_csv(f"{stem}.csv")
        return f"{stem}.csv"
    else:
        if isinstance(data.index, pandas.PeriodIndex):
            data = data.to_timestamp()
        if data.index.name is None and _holds_times(data.index):
            data = data.rename_axis("timestamp")
        unwanted = all(name is None or name in data.columns for name in data.index.names)
        data.reset_index(drop=unwanted).rename(columns=str).to_parquet(f"{stem}.parquet", index=False)
    return f"{stem}.parquet"


def _holds_times(index: Any) -> bool:
    """They are text after `read_csv(path, index_col=0)`."""
    if index.inferred_type == "string":
        return len(index) > 0 and re.match(r"\d{4}-\d\d-\d\d", index[0]) is not None
    return index.inferred_type in ("datetime64", "datetime", "date")


def plan_file(plan: str | os.PathLike[str], folder: Path, name: str = "plan") -> str:
    """Any plan's text has white space in it. So text without any is a path, as is one line that ends in .kestrel."""
    if not isinstance(plan, str | os.PathLike):
        raise TypeError(f"a plan is text or a path, not a {type(plan).__name__}; a grid takes several as a dict from their labels")
    if not isinstance(plan, str) or len(plan.split()) == 1 or ("\n" not in plan and plan.endswith(".kestrel")):
        return _flags.path(plan)
    # A string in a function is indented with its code. Any other is left byte for byte, as its file would be.
    if not re.search(r"(?m)^\S", plan):
        plan = textwrap.dedent(plan)
    path = folder / f"{file_stem(name)}.kestrel"
    path.write_text(plan, encoding="utf-8")
    return str(path)
