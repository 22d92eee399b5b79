import json
from pathlib import Path

from scraper import FundScraper


def save_facts(url: str, path: str) -> None:
    facts = FundScraper(url).scrape()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(facts))
