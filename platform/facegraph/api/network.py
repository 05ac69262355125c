"""Routes for the network of people."""

from functools import partial

from apiflask import fields, validators
from flask import Response, g, url_for

from facegraph.api.parking import EndQuery, poll_until_ended
from facegraph.api.routing import COLLECTION, May, Routes, WithHeaders
from facegraph.api.schemas import PageQuery, Query, Schema, about, page_of, text, whole
from facegraph.api.shapes import Job
from facegraph.downloads import download
from facegraph.services import jobs, network
from facegraph.services.core import Page
from facegraph.values import Document

routes = Routes("network")
NETWORK = f"{COLLECTION}/network"


class NetworkWindow(Schema):
    start = text(allow_none=True, **about("Only pictures taken from this date or time count."))
    end = text(allow_none=True, **about("Only pictures taken before this count."))


class Network(NetworkWindow):
    built_at = fields.DateTime(allow_none=True, required=True, **about("Null before the first build."))
    run = fields.String(allow_none=True, **about("The run that it was built from."))
    current = fields.Boolean(required=True, **about("False once a run, a decision or new faces have come since."))
    complete = fields.Boolean(**about("False while it is written, and from an erasure until the next build."))
    job = fields.String(allow_none=True, required=True, **about("The build that is under way."))
    error = fields.String(allow_none=True, **about("Why the last build failed, if it did."))
    people = fields.Integer()
    links = fields.Integer()
    communities = fields.Integer()
    crowds_left_out = fields.Integer(**about("Pictures of too many people to link any."))
    exact = fields.Boolean(**about("False if `bridging` was estimated from a sample of people."))


class NetworkPerson(Schema):
    id = fields.String(required=True)
    name = fields.String(allow_none=True, required=True)
    size = fields.Integer(required=True)
    community = fields.Integer(required=True, **about("Numbered from 1, the largest first, anew in each build."))
    bridging = fields.Float(required=True, **about("How much they connect two communities, with 1 for the most."))
    links = fields.Integer(required=True)


class Community(Schema):
    id = fields.Integer(required=True)
    people = fields.Integer(required=True)
    largest = fields.List(fields.String(), required=True, **about("The identities in it that have most faces."))


class NetworkLink(Schema):
    source = fields.String(required=True)
    source_name = fields.String(allow_none=True)
    target = fields.String(required=True)
    target_name = fields.String(allow_none=True)
    count = fields.Integer(required=True, **about("Pictures that have both, with copies counted once."))
    weight = fields.Float(required=True, **about("Each picture of n people adds 1 / (n - 1)."))
    first = fields.DateTime(allow_none=True)
    last = fields.DateTime(allow_none=True)


class SharedMedia(Schema):
    id = fields.String(required=True)
    uri = fields.String(allow_none=True)
    kind = fields.String(allow_none=True)
    taken_at = fields.DateTime(allow_none=True)
    utc_offset = fields.Integer(allow_none=True, **about("In minutes."))
    place = fields.String(allow_none=True)
    latitude = fields.Float(allow_none=True)
    longitude = fields.Float(allow_none=True)
    faces = fields.List(fields.String(), required=True, **about("One of each person."))


class PeopleQuery(PageQuery):
    community = whole(1, 2**31)


class LinksQuery(PageQuery):
    identity = text(**about("Only this person's, the strongest first."))


class NetworkExportQuery(Query):
    format = fields.String(load_default="graphml", validate=validators.OneOf(["graphml", "csv"]))
    people = fields.Boolean(load_default=False, **about("Give the CSV of the people, and not that of the links."))


@routes.post(NETWORK, May.RUN, Job, 202, body=NetworkWindow, query=EndQuery)
def build_network(collection: str, body: Document, query: Document) -> WithHeaders:
    """Queue a build of the network, which replaces the last"""
    id_ = network.request_network(g.deps, collection, **body, actor=g.actor)["id"]
    job = poll_until_ended(partial(jobs.get_job, g.deps, id_), query["wait"])
    return job, {"Location": url_for("runs.get_job", id=id_)}


@routes.get(NETWORK, May.READ, Network)
def get_network(collection: str) -> Document:
    """Read what the network was built from, and its size"""
    return network.describe_network(g.deps, collection)


@routes.get(f"{NETWORK}/people", May.READ, page_of(NetworkPerson), query=PeopleQuery)
def list_network_people(collection: str, query: Document) -> Page:
    """List the people who have a link, those who bridge most first"""
    return network.list_people(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{NETWORK}/communities", May.READ, page_of(Community), query=PageQuery)
def list_communities(collection: str, query: Document) -> Page:
    """List the communities, the largest first"""
    return network.list_communities(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{NETWORK}/links", May.READ, page_of(NetworkLink), query=LinksQuery)
def list_network_links(collection: str, query: Document) -> Page:
    """List who appears with whom, which is no evidence that they know each other"""
    return network.list_links(g.deps, collection, **query, actor=g.actor)


@routes.get(f"{NETWORK}/links/<first>/<second>", May.READ, page_of(SharedMedia), query=PageQuery)
def list_link_media(collection: str, first: str, second: str, query: Document) -> Page:
    """List the photos and videos behind a link"""
    return network.link_media(g.deps, collection, first, second, **query, actor=g.actor)


@routes.get(f"{NETWORK}/export", May.EXPORT, "*/*", query=NetworkExportQuery, description="A file in that format")
def export_network(collection: str, query: Document) -> Response:
    """Download the network for Gephi"""
    write = partial(network.export_network, g.deps, collection, people=query["people"], actor=g.actor)
    return download(f"{collection}-{'people' if query['people'] else 'network'}", query["format"], write)
