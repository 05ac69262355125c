"""Links between collections: a job suggests that two identities are one person, and only a person says so.

A caller learns of a link only if it may see both collections. store/links.py has a link follow its faces.
"""

from facegraph.services.links.carrying import link_lines, load_links
from facegraph.services.links.erasing import erase_person, linked_identities
from facegraph.services.links.judging import judge_link, make_link, undo_link
from facegraph.services.links.reading import get_link, linked_to, list_links
from facegraph.services.links.suggesting import queue_suggestions
