import pytest

from rcaam.golden.errors import InputError
from rcaam.listening.marks import Mark, Scorer, read_marks

EXPECTED = [Mark(0.5, 1.25, "door knock"), Mark(61.0, 62.5, "bell")]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "marks.txt").write_bytes(text.encode(encoding))
    return read_marks(tmp_path / "marks.txt")


@pytest.mark.parametrize(
    "text",
    [
        "0.500000\t1.250000\tdoor knock\n61.000000\t62.500000\tbell\n",
        "0,5\t1,25\tdoor knock\r\n\\\t100,0\t2000,0\r\n61\t62,5\tbell\r\n",
        "\ufeff61\t62.5\tbell \n\n0.5\t1.25\tdoor knock\n61\t62.5\tbell",
        "Kitchen, 3 May\n\nstart,end,label\n0.5,1.25,door knock\n61,62.5,bell\n,,\n",
        'Label;Start (s);End (s)\n"door knock";0,5;1,25\nbell;61;62,5\n',
        'start,end,label\n"0,5","1,25",door knock\n61,"62,5",bell\n',
        "# by ear\n0.5   1.25  door knock\n61 62.5 bell\n",
        "0:00.5\t0:01.25\tdoor knock\n0:01:01\t1:02.5\tbell\n",
        "onset_ms,duration_ms,class\n500,750,door knock\n61000,1500,bell\n",
        "start,end,label,match\n0.5,1.25,door knock,0.9\n61,62.5,bell,0.8\n",
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tAnnotation\n"
        "1\tWaveform 1\t1\t0.5\t1.25\t0\tdoor knock\n2\tWaveform 1\t1\t61\t62.5\t0\tbell\n",
    ],
)
def test_marks_as_programs_and_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_utf_16_numbers_as_labels_and_no_labels(tmp_path):
    assert read(tmp_path, "1\t2\t7\n", "utf-16") == [Mark(1, 2, "7")]
    assert read(tmp_path, "1\t2\t\n3\t4\n") == [Mark(1, 2, "event"), Mark(3, 4, "event")]


def test_spellings_of_a_word_are_one_label_but_short_codes_keep_their_case(tmp_path):
    text = "".join(
        f"{at}\t{at + 1}\t{label}\n" for at, label in enumerate(["Bell.", "bell", "bell", "A", "a"])
    )
    assert [mark.label for mark in read(tmp_path, text)] == ["bell", "bell", "bell", "A", "a"]


def test_a_mark_of_one_instant_gets_a_length(tmp_path):
    assert read(tmp_path, "1\t1\ta\n3\t3\ta\n") == [Mark(0.5, 1.5, "a"), Mark(2.5, 3.5, "a")]
    assert read(tmp_path, "1\ta\n3\ta\n") == [Mark(0.5, 1.5, "a"), Mark(2.5, 3.5, "a")]
    assert read(tmp_path, "1\t1.5\ta\n3\t3\ta\n")[1] == Mark(2.75, 3.25, "a")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no marks"),
        ("1\t2\ta\n3\tx\ta\n", "line 2: expected two times"),
        ("1\tx\ta\n3\t4\ta\n5\t6\ta\n", "line 1: expected two times"),
        ("n/a\t2\ta\n3\t4\ta\n5\t6\ta\n", "line 1: expected two times"),
        ("1\t2\ta\n4\t3\ta\n", "line 2: the mark ends at 3"),
        ("1\t2\ta\n3\t4\t\n", "the mark at 3 s has no label"),
    ],
)
def test_bad_marks_name_the_place_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"marks.txt: {cause}"):
        read(tmp_path, text)


def test_each_mark_is_found_once_and_by_its_own_label():
    scorer = Scorer([Mark(0, 10, "long"), Mark(1, 2, "a"), Mark(3, 4, "a")])
    claims = [(1.5, "a"), (1.6, "a"), (3.5, "b"), (5, "long"), (11, "long")]
    assert [scorer.claim(*claim) for claim in claims] == [1, None, None, 0, None]
    assert str(scorer) == "3 marks: 2 found, 1 missed, 3 false events; F1 50.0"


def test_an_accent_is_spelt_as_a_model_spells_it(tmp_path):
    (tmp_path / "marks.txt").write_text("1\t2\tcafe\u0301\n", encoding="utf-8")
    assert read_marks(tmp_path / "marks.txt") == [Mark(1, 2, "caf\u00e9")]
