import gzip

import pytest

from pu_lib.cli.files import ReadOptions
from pu_lib.cli.files.reading import read_cells

EXPORT = """TY  - JOUR
TI  - Sleep, "diet" and pain
AU  - Curie, M.
AU  - Müller, K.
AB  - A first line,
and a second.
AB  - A second paragraph.
KW  - sleep
diet
DO  - 10.5555/a;1
ER  -

TY  - CONF
T1  - Noise
N2  - Short.
U1  - kept
DO  - 10.5555/B
ER  -
"""
ROWS = {
    "type_of_reference": ["JOUR", "CONF"],
    "title": ['Sleep, "diet" and pain', "Noise"],
    "authors": ["Curie, M.; Müller, K.", ""],
    "abstract": ["A first line, and a second. A second paragraph.", "Short."],
    "keywords": ["sleep; diet", ""],
    "doi": ["10.5555/a;1", "10.5555/B"],
    "U1": ["", "kept"],
}
SAME_RECORDS = {
    "plain.ris": EXPORT.encode(),
    "windows.txt": EXPORT.replace("\n", "\r\n").encode("utf-16"),
    "mac.ris": EXPORT.replace("\n", "\r").encode(),
    "joined.ris": EXPORT.replace("TY  -", "\ufeffTY  -").encode(),
    "introduced.ris": f'Provider: A, B\nContent: text/plain; charset="UTF-8"\n\n{EXPORT}'.encode(),
    "packed.ris.gz": gzip.compress(EXPORT.encode()),
}


@pytest.mark.parametrize("name", SAME_RECORDS)
def test_every_value_of_a_record_is_in_its_row(tmp_path, name):
    (tmp_path / name).write_bytes(SAME_RECORDS[name])
    cells, _ = read_cells(tmp_path / name, "doi", ReadOptions())
    assert cells.to_dict("list") == ROWS
    assert cells.index.tolist() == [1, 2]


@pytest.mark.parametrize(
    "text", [EXPORT[:-6], EXPORT.replace("ER  -\n", "", 1), EXPORT.replace("TY  - CONF\n", "")]
)
def test_no_record_is_lost_without_a_word(read, text):
    with pytest.raises(ValueError, match=r"RIS file .* starts and \d ends"):
        read(text)


def test_a_second_export_lists_the_known_positives(read, tmp_path):
    (tmp_path / "known.ris").write_text("TY  - JOUR\nDO  - 10.5555/b\nER  - \n")
    table = read(EXPORT, label=None, positives=tmp_path / "known.ris", key="doi")
    assert table.labeled.tolist() == [False, True]


def test_a_record_inside_a_cell_is_only_text(read):
    table = read('raw,mark\n"Cite as:\nTY  - JOUR\nER  - ",1\nnone,0\n')
    assert table.labeled.tolist() == [True, False]
