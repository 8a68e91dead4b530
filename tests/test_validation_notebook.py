from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_it_makes_a_papers_table_and_figures_and_validates_a_rule(tmp_path, monkeypatch):
    pytest.importorskip("kaleido")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):  # or a user's own kernel might be started
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.read(ROOT / "docs" / "validation.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    table = (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert "Metric & Logistic regression & Random forest & Gradient boosting" in table
    assert table.count("scriptsize") == 3 * 9 and "Threshold 0.3." in table
    assert [each.read_bytes()[:4] for each in tmp_path.glob("*.pdf")] == [b"%PDF"] * 4
    answer = notebook.cells[-1].outputs[-1].data["text/html"]
    assert "below the bound of 0.8" in answer and "The prevalence fell" in answer
    assert not (tmp_path / "workspace").exists()
