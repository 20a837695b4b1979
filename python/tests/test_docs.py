import re
from pathlib import Path

import pytest
from conftest import ROOT, minute_bars


@pytest.mark.parametrize("page", ["python.md"])
def test_a_page_runs(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    minute_bars(1).to_csv("bars.csv", index_label="time")
    blocks = re.findall(r"(?ms)^```python runnable\n(.*?)^```$", (ROOT / "docs" / page).read_text())
    assert blocks
    exec(compile("".join(blocks), page, "exec"), {"__name__": "page"})
