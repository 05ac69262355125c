"""Reads and writes an XMP packet. RDF spells a structure in several ways, and each reads alike here."""

from collections.abc import Iterator, Mapping
from xml.dom.minidom import Attr, Document, Element, Node, Text
from xml.parsers.expat import ExpatError
from xml.sax import ContentHandler, SAXException
from xml.sax.saxutils import escape, quoteattr

from defusedxml import DefusedXmlException, minidom, sax

from facegraph.errors import InvalidInput

MAX_BYTES = 16 * 1024**2
MAX_DEPTH = 64
MAX_ELEMENTS = 200_000

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}
EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()
# Declared once for a whole structure, and not on each of its fields.
_WITHIN = {"mwg-rs:Regions": ("stArea", "stDim"), "MP:RegionInfo": ("MPRI", "MPReg")}
_STRUCT = {"rdf:parseType": "Resource"}


class Packet:
    def __init__(self, data: bytes) -> None:
        """Raises InvalidInput with a clause that says what is wrong."""
        if len(data) > MAX_BYTES:
            raise InvalidInput(f"it has over {MAX_BYTES // 1024**2} MiB")
        if b"\0" not in data[:4]:  # UTF-16 needs its zeros
            data = data.strip(b"\0 \t\r\n")
        try:
            # First without building anything, so that a packet past a limit costs little.
            sax.parseString(data, _Limits(), forbid_dtd=True)
            self.document: Document = minidom.parseString(data, forbid_dtd=True)  # type: ignore[arg-type]
        except DefusedXmlException as error:
            raise InvalidInput("it has a DOCTYPE or entities, which XMP does not use") from error
        except SAXException as error:
            raise InvalidInput(f"it is not well-formed XML ({error.getMessage()})") from error
        except (ExpatError, LookupError, ValueError) as error:  # a prefix that is not declared, or an odd encoding
            raise InvalidInput(f"it is not well-formed XML ({error})") from error
        if not (roots := self.document.getElementsByTagNameNS(NAMESPACES["rdf"], "RDF")):
            raise InvalidInput("it is XML, but not XMP")
        self.root = roots[0]

    def find(self, name: str) -> Element | None:
        """A property of the photo itself, and not of something that it was made from."""
        return next(filter(None, (child(part, name) for part in _children(self.root))), None)

    def text(self, name: str) -> str:
        return next(filter(None, (text(part, name) for part in _children(self.root))), "")

    def ensure(self, name: str) -> Element:
        """The photo's structure of that name, which is added if there is none."""
        if found := self.find(name):
            return found
        # All descriptions in a packet must be about the same thing.
        about = next(filter(None, (text(part, "rdf:about") for part in _children(self.root))), "")
        return add_struct(add(self.root, "rdf:Description", {"rdf:about": about}), name)

    def encode(self) -> bytes:
        return "".join(f"{_markup(node)}\n" for node in self.document.childNodes).encode()


class _Limits(ContentHandler):
    depth = elements = 0

    def startElement(self, name: str, attrs: object) -> None:
        self.depth, self.elements = self.depth + 1, self.elements + 1
        if self.depth > MAX_DEPTH or self.elements > MAX_ELEMENTS:
            raise InvalidInput(f"it has over {MAX_DEPTH} levels or {MAX_ELEMENTS:,} elements")

    def endElement(self, name: str) -> None:
        self.depth -= 1


def child(struct: Element | None, name: str) -> Element | None:
    return next((node for node in _children(_body(struct)) if _is(node, name)), None) if struct else None


def text(struct: Element | None, name: str) -> str:
    """A simple field, whether it is an attribute or an element, or "" if there is none."""
    if struct is None:
        return ""
    if attribute := _attribute(struct, name):
        return attribute.value.strip()
    nodes = found.childNodes if (found := child(struct, name)) else ()
    return "".join(node.data for node in nodes if isinstance(node, Text)).strip()


def items(struct: Element | None, name: str) -> list[Element]:
    """The members of a field that is a list of any kind."""
    found = child(struct, name)
    return [item for array in _children(found) for item in _children(array)] if found else []


def add(parent: Element, name: str, attributes: Mapping[str, str] | None = None) -> Element:
    """A last child, on a line of its own."""
    document, lineage = _document(parent), list(_lineage(parent))
    element = document.createElementNS(NAMESPACES[name.partition(":")[0]], name)
    for key, value in (attributes or {}).items():
        element.setAttributeNS(NAMESPACES[key.partition(":")[0]], key, value)
    used = {key.partition(":")[0] for key in (name, *(attributes or ()))}
    for prefix in sorted(used.union(_WITHIN.get(name, ()))):
        declared = next(filter(None, (one.getAttribute(f"xmlns:{prefix}") for one in lineage)), None)
        if declared != NAMESPACES[prefix]:
            element.setAttribute(f"xmlns:{prefix}", NAMESPACES[prefix])
    if not isinstance(parent.lastChild, Text):
        parent.appendChild(document.createTextNode("\n" + " " * (len(lineage) - 1)))
    closing = parent.lastChild
    assert closing is not None
    parent.removeChild(closing)
    for node in (document.createTextNode("\n" + " " * len(lineage)), element, closing):
        parent.appendChild(node)
    return element


def add_struct(struct: Element, name: str, fields: Mapping[str, str] | None = None) -> Element:
    return _filled(add(_open(struct), name, _STRUCT), fields or {})


def add_item(struct: Element, name: str, fields: Mapping[str, str]) -> Element:
    """A structure at the end of a field that is a list."""
    holder = child(struct, name) or add(_open(struct), name)
    return _filled(add(next(_children(holder), None) or add(holder, "rdf:Bag"), "rdf:li", _STRUCT), fields)


def set_text(struct: Element, name: str, value: str) -> None:
    if attribute := _attribute(struct, name):
        attribute.value = value
        return
    element = child(struct, name) or add(_open(struct), name)
    for node in list(element.childNodes):
        element.removeChild(node)
    element.appendChild(_document(element).createTextNode(value))


def _filled(struct: Element, fields: Mapping[str, str]) -> Element:
    for name, value in fields.items():
        set_text(struct, name, value)
    return struct


def _open(struct: Element) -> Element:
    """Where a structure takes more elements. One whose fields were all attributes has to be spelled out first."""
    body = _body(struct)
    if _is(body, "rdf:Description") or _attribute(body, "rdf:parseType") or any(_children(body)):
        return body
    inner = add(body, "rdf:Description")
    for attribute in [one for one in body.attributes.values() if not one.name.startswith("xml")]:
        inner.setAttributeNS(attribute.namespaceURI, attribute.name, attribute.value)
        body.removeAttribute(attribute.name)
    return inner


def _body(struct: Element) -> Element:
    return next((node for node in _children(struct) if _is(node, "rdf:Description")), struct)


def _attribute(struct: Element, name: str) -> Attr | None:
    return next((one for one in _body(struct).attributes.values() if _is(one, name)), None)


def _children(element: Element) -> Iterator[Element]:
    return (node for node in element.childNodes if isinstance(node, Element))


def _document(element: Element) -> Document:
    assert element.ownerDocument is not None
    return element.ownerDocument


def _lineage(node: Node | None) -> Iterator[Element]:
    while isinstance(node, Element):
        yield node
        node = node.parentNode


def _is(node: Element | Attr, name: str) -> bool:
    """Some programs write a namespace with https, or without its last mark."""
    prefix, _, local = name.partition(":")
    if node.localName != local:
        return False
    return (node.namespaceURI or "").replace("https:", "http:").rstrip("/#") == NAMESPACES[prefix].rstrip("/#")


def _markup(node: Node) -> str:
    """Before Python 3.13, minidom writes a line break in an attribute bare, and the next reader gets a space."""
    if isinstance(node, Text):
        return escape(node.data, {"\r": "&#13;"})
    if not isinstance(node, Element):
        return node.toxml()
    start = node.tagName + "".join(f" {key}={quoteattr(value)}" for key, value in node.attributes.items())
    inside = "".join(map(_markup, node.childNodes))
    return f"<{start}>{inside}</{node.tagName}>" if inside else f"<{start}/>"
