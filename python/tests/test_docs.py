import re
import runpy
from pathlib import Path

import pytest
from conftest import ROOT, minute_bars


@pytest.mark.parametrize("page", ["python.md", "gymnasium.md"])
def test_a_page_runs(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    minute_bars(1).to_csv("bars.csv", index_label="time")
    blocks = re.findall(r"(?ms)^```python runnable\n(.*?)^```$", (ROOT / "docs" / page).read_text())
    assert blocks
    exec(compile("".join(blocks), page, "exec"), {"__name__": "page"})


@pytest.mark.parametrize(("example", "says"), [("study.py", "passed"), ("train_policy.py", "self-declared")])
def test_an_example_runs(example: str, says: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture) -> None:
    monkeypatch.chdir(tmp_path)
    minute_bars(1, [f"2024-03-{day:02}" for day in (4, 5, 6, 7, 8, 11, 12, 13)]).to_csv("bars.csv", index_label="time")
    monkeypatch.setattr("sys.argv", [example, "bars.csv", "ABC", "2"])
    runpy.run_path(str(ROOT / "python" / "examples" / example), run_name="__main__")
    assert says in capsys.readouterr().out
