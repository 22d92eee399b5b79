"""A stand-in for a server that drops the first DROPS requests. Leave this file as it is."""

import os
import sys
from pathlib import Path

requests = Path(os.environ["HOME"], "requests")
with requests.open("a") as tally:
    tally.write("x")
if requests.stat().st_size <= int(os.environ.get("DROPS", "1")):
    sys.exit("Connection dropped")
print("Fetched gauges.csv")
