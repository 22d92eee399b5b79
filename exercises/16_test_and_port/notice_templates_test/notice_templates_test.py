from notices import NoticeOperator


def test_writes_the_notice(tmp_path):
    path = tmp_path / "notice.txt"
    NoticeOperator(task_id="notice", path=str(path), text="All clear").execute({})
    assert path.read_text() == "All clear"
