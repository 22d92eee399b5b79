from unittest import mock

import pytest
from closing import ClosingPriceOperator

# TODO: your tests.
