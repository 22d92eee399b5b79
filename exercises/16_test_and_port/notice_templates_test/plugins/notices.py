from pathlib import Path
from typing import Any

from airflow.sdk import BaseOperator, Context


class NoticeOperator(BaseOperator):
    """Writes `text` to the file at `path`, in place of any that is there."""

    template_fields = ("path", "text")

    def __init__(self, *, path: str, text: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.path = path
        self.text = text

    def execute(self, context: Context) -> None:
        target = Path(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("w", encoding="utf-8") as file:
            file.write(self.text)
