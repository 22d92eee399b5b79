from pathlib import Path

from airflow.sdk import DAG, BaseOperator, Context


class NoticeOperator(BaseOperator):
    template_fields = ("text", "path")

    def __init__(self, *, text: str, path: str, **kwargs) -> None:
        super().__init__(**kwargs)
        self.text = text
        self.path = path

    def execute(self, context: Context) -> None:
        Path(self.path).write_text(self.text)


with DAG("notice_from_a_file"):
    NoticeOperator(
        task_id="notice",
        text="notice.md.j2",
        path="{{ var.value.data_folder }}/notice.md",
    )
