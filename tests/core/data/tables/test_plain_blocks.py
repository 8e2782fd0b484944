from dataclasses import replace

import numpy as np
import pytest

from layerloom.core.data.tables import grid, plain_blocks
from layerloom.core.data.tables.text_file import text_rows

ODD_ROWS = ["", ";;", " ; ;", "a note;;", "size;kind;mass", "1;2", "1;2;3;4", ";é;", "5;x;\r6;y;7", "1;2\n3;4;5;6"]


@pytest.mark.parametrize("seed", range(6))
def test_a_long_table_reads_in_blocks_exactly_as_row_by_row(seed, monkeypatch):
    random = np.random.default_rng(seed)
    rows = [f"{random.normal():.3f};{random.choice(['oat', 'épeautre', '', ' x'])};{at}" for at in range(3000)]
    for odd in ODD_ROWS:
        rows.insert(random.integers(250, len(rows) - 200), odd)
    text = "\n".join(["size;kind;mass", *rows, "Total;;99", *[";;"] * (seed // 2 * 400)]) + "\n" * (seed % 3)
    content = text.replace("\n", "\r\n" if seed % 2 else "\n").encode()
    cut = []
    monkeypatch.setattr(plain_blocks, "BLOCK_BYTES", 600)
    monkeypatch.setattr(grid, "columns_of", lambda *given: cut.append(plain_blocks.columns_of(*given)) or cut[-1])
    quick = grid.read_grid(text_rows(content, "t", None, None), "t", None)
    slow = grid.read_grid(replace(text_rows(content, "t", None, None), plain=b""), "t", None)
    assert sum(map(bool, cut)) > 40 and None in cut
    assert [each.tolist() for each in quick.cells] == [each.tolist() for each in slow.cells]
    assert (quick.lines.tolist(), quick.problems) == (slow.lines.tolist(), slow.problems)
    assert any("sums up" in problem.message for problem in quick.problems)


@pytest.mark.parametrize("rows", [3, 3000])
def test_an_old_end_of_file_mark_is_no_part_of_the_last_cell(rows):
    source = text_rows(b"a,b\n" + b"1,2\n" * rows + b"3,4\x1a", "t", None, None)
    assert (list(source.rows)[-1], source.encoding) == (["3", "4"], "utf-8")
