"""Photos of drawn people, with made-up embeddings. They show nobody, and need no face model."""

import hashlib
from datetime import datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image, ImageDraw

from facegraph.ingest.media import FoundFace, MediaResult
from facegraph.ingest.media.photo import jpeg
from facegraph.services.core import put_collection
from facegraph.services.media.storing import Analysed, store_media

DIMENSION = 64
SIZE = 640, 480
SKINS = ["#f6d3b8", "#8d5a3b", "#e8b48c", "#c68a5c", "#5f3d28", "#f1c7a0", "#a96f48"]
HAIRS = ["#2b211c", "#b5532a", "#d9b25f", "#5a3a22", "#9a9a9a"]
SHIRTS = ["#3d56d6", "#c2453e", "#2f8f6b", "#e0a030", "#7a4fb0", "#33475b"]
WALLS = ["#cfe3f2", "#f3e3c3", "#d8ead3", "#ecd9e4", "#dcdff0"]
FIRST_DAY = datetime(2023, 12, 31, 20, tzinfo=timezone(timedelta(hours=-5)))


def _draw_person(pen, person, x, y, r, mood):
    """The head's centre is at x and y, and its radius is r."""

    def box(left, top, right, bottom):
        return x + left * r, y + top * r, x + right * r, y + bottom * r

    skin, hair, line = SKINS[person % 7], HAIRS[person % 5], round(r / 14)
    cuts = [(-1.05, -1.2, 1.05, 0.2), (-1.2, -1.25, 1.2, 1.5), (-1.35, -1.5, 1.35, 0.6), (-0.9, -1.1, 0.9, 0)]
    pen.ellipse(box(*cuts[person % 4]), hair)
    pen.rounded_rectangle(box(-1.4, 1.2, 1.4, 6), r, SHIRTS[(person + mood) % 6])
    pen.rounded_rectangle(box(-0.3, 0.6, 0.3, 1.45), r / 4, skin)
    pen.ellipse(box(-0.88, -1, 0.88, 1.05), skin)
    pen.chord(box(-0.9, -1.08, 0.9, 0.3), 195 + person % 3 * 8, 345 - person % 2 * 18, hair)
    if person % 6 == 3:
        pen.chord(box(-0.85, -0.5, 0.85, 1.15), 5, 175, hair)
    glance = (mood % 3 - 1) * 0.05
    for side in -0.36, 0.36:
        pen.ellipse(box(side - 0.16, -0.17, side + 0.16, 0.07), "white")
        pen.ellipse(box(side + glance - 0.08, -0.14, side + glance + 0.08, 0.04), "#22201f")
        if person % 3 == 2:
            pen.ellipse(box(side - 0.3, -0.33, side + 0.3, 0.23), outline="#22201f", width=line)
    pen.arc(box(-0.1, 0.12, 0.1, 0.34), 20, 160, "#00000060", line)
    pen.arc(box(-0.36, 0.45 - mood % 4 * 0.08, 0.36, 0.7), 15, 165, "#a8322f", line + 1)


def embedding(person, rng):
    """Person 1 is a lookalike of person 0."""
    centre = np.random.default_rng(person).normal(size=DIMENSION)
    if person == 1:
        centre = 0.7 * centre + 0.7 * np.random.default_rng(0).normal(size=DIMENSION)
    return (centre / np.linalg.norm(centre) + rng.normal(0, 0.055, DIMENSION)).astype(np.float32)


def drawn_photo(number, people, seed=0):
    """As the analysis of a photo of those people would be. The photo 0 is from the evening of 31 December."""
    rng = np.random.default_rng([seed, number])
    image = Image.new("RGB", (2 * SIZE[0], 2 * SIZE[1]), WALLS[number % 5])  # drawn large, for smooth edges
    pen, heads = ImageDraw.Draw(image, "RGBA"), []
    pen.ellipse((-300 + number % 7 * 150, 620, 900 + number % 7 * 150, 1500), "#00000014")
    for place, person in enumerate(people):
        r = int(rng.integers(95, 120))
        x, y = image.width * (2 * place + 1) // (2 * len(people)), int(rng.integers(380, 500))
        _draw_person(pen, person, x, y, r, int(rng.integers(12)))
        heads.append((person, x, y, r))
    sha256, faces = hashlib.sha256(f"{seed} {number}".encode()).hexdigest(), []
    for person, x, y, r in heads:
        crop = image.resize((256, 256), box=(x - 1.7 * r, y - 1.8 * r, x + 1.7 * r, y + 1.6 * r))
        box = tuple(edge // 2 for edge in (x - r, y - r, x + r, y + r))
        faces.append(FoundFace(f"{sha256[:8]}-{person}", embedding(person, rng), box, crop=jpeg(crop, 85)))
    taken = FIRST_DAY + timedelta(days=3 * number)
    return MediaResult(Path(), sha256, "photo", *SIZE, taken, (40.7, -74.0), jpeg(image.reduce(2), 80), faces)


def store_album(deps, name, scenes, model="drawn", seed=0):
    """A scene is the numbers of the people in it. Gives the photos, whose faces' ids end in those numbers."""
    put_collection(deps, name, {"model": model, "dimension": DIMENSION}, actor="test")
    photos = [drawn_photo(number, people, seed) for number, people in enumerate(scenes)]
    items = [Analysed(one, [f"/photos/IMG_{at:04}.jpg"], len(one.faces), "drawn") for at, one in enumerate(photos)]
    store_media(deps, name, items, SimpleNamespace(name=model, dimension=DIMENSION), {}, live=False, actor="test")
    return photos
