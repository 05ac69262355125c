"""The network of people: who appears with whom, their communities, and who bridges them.

It is a snapshot, built on request by a job that gives way to any run. An erasure takes its people out at once.
"""

from facegraph.services.network.exporting import check_network_file, export_network
from facegraph.services.network.reading import (
    among,
    describe_network,
    link_media,
    list_communities,
    list_links,
    list_people,
)
from facegraph.services.network.requests import queue_network, request_network
