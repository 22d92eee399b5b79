from types import SimpleNamespace

import pytest

from daglings import offline_smallcat


def test_smallcat_still_has_the_method_and_still_needs_the_workaround(run_body):
    run = run_body("""
        print([name for name in ("smallcat", "pandas", "duckdb") if name in sys.modules])
        import inspect
        from smallcat.datasets.base_dataset import BaseDataset
        print('install_extension("httpfs")' in inspect.getsource(BaseDataset._duckdb_conn.__wrapped__))
        BashOperator(task_id="nothing", bash_command="true")
    """)
    assert run.error is None, "smallcat has moved its method. Update offline_smallcat.py."
    assert run.parse_output[0] == "[]", "These start threads when imported, which makes a fork unsafe."
    assert run.parse_output[1] == "True", "smallcat may now work offline. If so, delete offline_smallcat.py."


@pytest.mark.parametrize(
    ("base", "is_smallcats"), [("gs://bucket", True), ("file:///data", False), (None, False)]
)
def test_only_local_datasets_are_affected(base, is_smallcats):
    connection = offline_smallcat._connect(lambda: "smallcat's", SimpleNamespace(base_uri=base), (), {})
    assert (connection == "smallcat's") == is_smallcats
