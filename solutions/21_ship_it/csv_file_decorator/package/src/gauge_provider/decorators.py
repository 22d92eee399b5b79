import csv
from collections.abc import Callable
from pathlib import Path

from airflow.sdk import Context
from airflow.sdk.bases.decorator import DecoratedOperator, TaskDecorator, task_decorator_factory


class CsvFileOperator(DecoratedOperator):
    """Saves the rows that a function returns, and returns the file's path."""

    custom_operator_name = "@task.csv_file"
    # The parent's fields hold the function's arguments.
    template_fields = (*DecoratedOperator.template_fields, "path")

    def __init__(self, *, path: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.path = path

    def execute(self, context: Context) -> str:
        kwargs = self.determine_kwargs({**context, **self.op_kwargs})
        rows = self.python_callable(*self.op_args, **kwargs)
        path = Path(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return str(path)


def csv_file_task(python_callable: Callable | None = None, **kwargs) -> TaskDecorator:
    return task_decorator_factory(python_callable, decorated_operator_class=CsvFileOperator, **kwargs)
