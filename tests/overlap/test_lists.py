import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.dataset.workbooks import data_version
from pediabench_lm.overlap.lists import read_excluded_ids


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text",
    [
        "mc-0002\r\n\r\ntof-0003\r\n",
        "# 训练集\nMC-2， tof-0003  # twice\ntof-0003",
        '["mc-0002",\n "tof-0003"]',
        'id,also_in\nmc-0002,"A set, like mc-0004"\n"tof-0003",B\n',
    ],
)
def test_a_plain_list_is_read_as_people_write_it(tmp_path, text, encoding):
    (path := tmp_path / "ids.txt").write_bytes(text.encode(encoding))
    assert read_excluded_ids(path, data_version()) == {"mc-0002", "tof-0003"}
    assert read_excluded_ids(path, data_version(["mc"])) == {"mc-0002"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("mc-0002\n431\n", "line 2: '431' is not a question id"),
        ("mc-0002\nmc-0999\n", "line 2: the run's Multiple Choice.xlsx has no question mc-0999"),
        ("id\n", "holds no question id"),
        ('{"format_version": 1}', "kind: Field required"),
        ('{"format_version": 9}', "Upgrade"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, text, problem):
    (path := tmp_path / "ids.txt").write_text(text)
    with pytest.raises(InputError, match=f"ids.txt.*{problem}"):
        read_excluded_ids(path, data_version())
