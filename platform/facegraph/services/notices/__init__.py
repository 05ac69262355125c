"""Notices: what needs a person just now, and telling them once by mail or chat, and once more when it has cleared."""

from facegraph.services.notices.telling import Notifier, send_test
from facegraph.services.notices.troubles import Trouble, find_troubles
