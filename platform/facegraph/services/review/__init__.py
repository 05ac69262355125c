"""Review: the questions most worth a person's time, and why two faces are together or apart."""

from facegraph.services.review.explanations import explain
from facegraph.services.review.queue import review_queue
