"""What nbval cannot see: cells that never ran, and figures without a caption or alt text."""

import re
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "book").glob("*.ipynb"))
each_chapter = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells_of(path, kind):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == kind]


@each_chapter
def test_every_cell_ran_in_order_and_none_is_skipped(path):
    cells = cells_of(path, "code")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert "NBVAL" not in cell.source
        assert not {"nbval-skip", "skip-execution"} & set(cell.metadata.get("tags", []))


@each_chapter
def test_every_figure_has_a_caption_and_alt_text(path):
    for cell in cells_of(path, "code"):
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            assert cell.metadata.mystnb.figure.caption
            assert cell.metadata.mystnb.image.alt


@each_chapter
def test_every_chapter_ends_with_a_recap(path):
    lines = [line for cell in cells_of(path, "markdown") for line in cell.source.splitlines()]
    assert [line for line in lines if line.startswith("## ")][-1] == "## Recap"


def test_every_claim_checked_in_a_chapter_is_on_the_scoreboard():
    checked = {
        key for path in NOTEBOOKS for key in re.findall(r"\(claim-(\S+)\)=", path.read_text())
    }
    scoreboard = (NOTEBOOKS[0].parent / "scoreboard.md").read_text()
    assert set(re.findall(r"::(\S+)-verdict", scoreboard)) == checked
