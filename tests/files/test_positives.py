"""Keys that identify nothing, and known positives that the population holds verbatim."""

import numpy as np
import pandas as pd
import pytest

ROWS = np.arange(300)
KEYS = pd.Series([f"{1900000007 + 7919 * row}" for row in ROWS])
KNOWN = ROWS % 5 == 0


@pytest.fixture
def labeled(read, tmp_path):
    def labeled(population, known, **options):
        known.to_csv(tmp_path / "known.csv", index=False)
        text = population.to_csv(index=False)
        return read(text, label=None, positives=tmp_path / "known.csv", **options).labeled.tolist()

    return labeled


@pytest.fixture
def by_key(labeled):
    def by_key(keys, known=KNOWN, **options):
        table = pd.DataFrame({"key": keys, "x": np.sin(np.arange(len(keys)))})
        return labeled(table, table[["key"]][known].assign(year=2024), key="key", **options)

    return by_key


@pytest.mark.parametrize(
    ("void", "n_rows"),
    [("", 30), ("NA", 2), ("Unknown", 2), ("---", 2), ("000-00-0000", 2), ("99999", 3), ("A1", 30)],
)
def test_a_key_that_identifies_nothing_labels_no_row(by_key, read, void, n_rows):
    assert by_key(KEYS.mask(n_rows > ROWS, void)) == (KNOWN & (n_rows <= ROWS)).tolist()
    assert f"empty or placeholders, such as '{void}'." in read.notes


@pytest.mark.parametrize(
    "keys", [ROWS, ROWS // 4, ROWS // 60, np.repeat(np.arange(1, 101), 100 // np.arange(1, 101))]
)
def test_real_keys_may_repeat_or_be_zero(by_key, read, keys):
    assert by_key(keys, keys % 3 == keys[0]) == (keys % 3 == keys[0]).tolist()
    assert not read.notes


def test_a_frequent_key_is_real_if_it_names_a_group(by_key):
    assert by_key(KEYS.mask(ROWS < 30, "A1"), group="key") == (KNOWN | (ROWS < 30)).tolist()


@pytest.mark.parametrize(
    "write",
    [
        "{:.5E}".format,
        lambda n: f"{n:.5E}".replace(".", ","),
        lambda n: f"{n // 1e10:.0f}" + "0" * 10,
    ],
)
def test_rounded_keys_are_refused(by_key, write):
    with pytest.raises(ValueError, match=r"known\.csv: Keys such as '4.* were rounded"):
        by_key([write(4.1e15 + 7e9 * row) for row in ROWS])


def test_long_keys_with_all_their_digits_are_used(by_key):
    assert by_key([f"{4 * 10**17 + row // 2}" for row in ROWS], ROWS < 80) == (ROWS < 80).tolist()


def draw(rng, n_rows, n_values):
    return pd.DataFrame(rng.integers(n_values, size=(n_rows, 3)) + 0.5, columns=list("abc"))


def test_positives_that_the_population_holds_are_labeled_there(labeled):
    rng = np.random.default_rng(0)
    table = draw(rng, 300, 1000)
    known = pd.concat([table[KNOWN], draw(rng, 7, 1000)]).sample(frac=1, random_state=0)
    assert labeled(table, known) == [*KNOWN, *[True] * 7]


def test_so_are_those_among_rows_that_repeat(labeled):
    table = draw(np.random.default_rng(0), 300, 12)
    found = labeled(table, table[KNOWN])
    assert sorted(table[found].to_numpy().tolist()) == sorted(table[KNOWN].to_numpy().tolist())
    table = draw(np.random.default_rng(0), 300, 2).assign(name="P" + KEYS)
    assert labeled(table, table[KNOWN]) == KNOWN.tolist()


@pytest.mark.parametrize("n_values", [2, 4, 6, 9, 15])
def test_a_separate_sample_is_added_though_rows_agree_by_chance(labeled, n_values):
    rng = np.random.default_rng(n_values)
    table, known = (draw(rng, n, n_values).assign(id=range(n)) for n in (300, 100))
    assert labeled(table, known) == [False] * 300 + [True] * 100


def test_a_key_of_two_columns_matches_on_both(labeled, read):
    table = pd.DataFrame({"chrom": ROWS % 22, "pos": ROWS // 22, "x": np.sin(ROWS)}).astype(str)
    table.loc[[0, 22], "pos"] = "NA"
    known = table.loc[KNOWN, ["pos", "chrom"]].assign(chrom=lambda t: t["chrom"].str.zfill(3))
    assert labeled(table, known, key=["chrom", "pos"]) == (KNOWN & (ROWS > 0)).tolist()
    assert "1 keys are empty" in read.notes
