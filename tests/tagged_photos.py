"""Blank photos with tags, and the real exiftool to write and read those."""

import json
import subprocess

import pillow_heif
from PIL import Image

from servers import need_program

pillow_heif.register_heif_opener()

UPRIGHT = (200, 100)
NAMESPACES = """xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#"
 xmlns:stDim="http://ns.adobe.com/xap/1.0/sType/Dimensions#" xmlns:MP="http://ns.microsoft.com/photo/1.2/"
 xmlns:MPRI="http://ns.microsoft.com/photo/1.2/t/RegionInfo#" xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" """


def exiftool(*words):
    done = subprocess.run([need_program("exiftool"), *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    return json.loads(done.stdout) if "-json" in words else None


def blank(path, orientation=1):
    """It has the size UPRIGHT once it is turned."""
    exif = Image.Exif()
    exif[274] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", UPRIGHT[::-1] if orientation >= 5 else UPRIGHT).save(path, exif=exif.tobytes())
    return path


def packet(inside="", attributes=""):
    description = f"<rdf:Description {attributes}>{inside}</rdf:Description>"
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {NAMESPACES}>{description}</rdf:RDF></x:xmpmeta>'


def mwg(*regions, size=None):
    """As Lightroom spells them. A region is a name, a centre's x and y, a width and a height, and perhaps a type."""
    items = "".join(
        f'<rdf:li><rdf:Description mwg-rs:Rotation="0.00000" mwg-rs:Name="{name}" mwg-rs:Type="{(*kind, "Face")[0]}">'
        f'<mwg-rs:Area stArea:x="{x}" stArea:y="{y}" stArea:w="{w}" stArea:h="{h}"/></rdf:Description></rdf:li>'
        for name, x, y, w, h, *kind in regions
    )
    applied = f'<mwg-rs:AppliedToDimensions stDim:w="{size[0]}" stDim:h="{size[1]}"/>' if size else ""
    regions = f"<mwg-rs:RegionList><rdf:Bag>{items}</rdf:Bag></mwg-rs:RegionList>"
    return f'<mwg-rs:Regions rdf:parseType="Resource">{applied}{regions}</mwg-rs:Regions>'


def microsoft(*regions):
    """As digiKam spells them. A region is a name and a rectangle."""
    items = "".join(f'<rdf:li MPReg:PersonDisplayName="{name}" MPReg:Rectangle="{box}"/>' for name, box in regions)
    regions = f"<MPRI:Regions><rdf:Bag>{items}</rdf:Bag></MPRI:Regions>"
    return f'<MP:RegionInfo rdf:parseType="Resource">{regions}</MP:RegionInfo>'
