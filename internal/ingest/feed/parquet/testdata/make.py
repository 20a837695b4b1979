"""Writes this folder's files from invented rows. Run it here, with pandas, Polars and PyArrow."""

import pandas as pd
import polars as pl

frame = pd.DataFrame(
    {
        "ts": pd.to_datetime([1717421400250, 1717421402000, 1717444799000], unit="ms", utc=True),
        "symbol": "XYZ",
        "bid": [200.67, None, 50.0000005],
        "ask": [200.68, 200.7, 50.1],
        "bid_size": [200, None, 1],
        "ask_size": [300, 100, 2],
    }
)
local = frame.ts.dt.tz_convert("America/New_York")
frame.to_csv("quotes.csv", index=False)
frame.to_json("quotes.jsonl", orient="records", lines=True, date_format="iso")
frame.to_parquet("pandas.parquet")
narrow = frame.assign(ts=local.dt.tz_localize(None)).astype({"ask": "float32", "ask_size": "uint32", "symbol": "category"})
narrow.set_index("ts").rename_axis(None).to_parquet("pandas-index.parquet", compression="gzip", row_group_size=2)
polars = pl.from_pandas(frame)
polars.write_parquet("polars.parquet")
local = pl.col("ts").dt.convert_time_zone("America/New_York")
polars.with_columns(pl.col("ask").cast(pl.String).cast(pl.Decimal(38, 9)), date=local.dt.date(), time=local.dt.time()).drop(
    "ts"
).write_parquet("polars-decimal.parquet", compression="lz4")
