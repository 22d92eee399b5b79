from typing import Any

from airflow.sdk import BaseOperator, Context


class FloodAlertOperator(BaseOperator):
    """Returns the sites whose level is at or above the limit, in alphabetical order."""

    template_fields = ("levels",)

    def __init__(
        self,
        *,
        levels: dict[str, float | None],
        limit: float = 2.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.levels = levels
        self.limit = limit

    def execute(self, context: Context) -> list[str]:
        if not self.levels:
            raise ValueError("There are no readings")
        known = {site: level for site, level in self.levels.items() if level is not None}
        return sorted(site for site, level in known.items() if level >= self.limit)
