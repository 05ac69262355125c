"""Operations: health, metrics, and the sweeper, which does every other package's chores."""

from facegraph.services.operations.gauges import read_gauges, store_answers
from facegraph.services.operations.status import health
from facegraph.services.operations.sweeper import sweep
