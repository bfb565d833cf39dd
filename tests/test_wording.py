"""Messages fit where they are read."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from xr_embed.wording import advice, advising_the_shell, counted, listed, printable


def test_advice_follows_the_reader_into_threads_and_back():
    def mend():
        return advice(python=".sortby()", shell="sort it")

    with advising_the_shell(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(mend).result() == "sort it"
    assert mend() == ".sortby()"


def test_a_long_list_is_cut_short():
    assert listed("abc") == "a, b, c"
    assert listed(range(345)) == "0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 335 more"


def test_counts():
    written = [counted(number, "month") for number in (1, 1.0, 0.5, 1200)]
    assert written == ["1 month", "1 month", "0.5 months", "1,200 months"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Zürich 東京 $a\\b$\u00a0m²", "Zürich 東京 $a\\b$\u00a0m²"),
        ("\x1b[2J\x07\x9b\r\n\x00", r"\x1b[2J\x07\x9b\r\n\x00"),
        ("a\u202eb", r"a\u202eb"),
        ("Z\udcfcrich", r"Z\xfcrich"),
        (b"Z\xfcrich", r"Z\xfcrich"),
        ("Zürich".encode(), "Zürich"),
    ],
)
def test_labels_stay_text(label, expected):
    assert printable(label) == expected
