"""Photos per hour of `facegraph import`, against a plain one-process dlib loop with the same detector settings.

Usage: FACEGRAPH_MODELS=FOLDER python benchmarks/photos.py PHOTOS [--count 200] [--large 60]

The import is the whole command, into a stack that has had one photo: its start, crops and Neo4j are in the time.
The loop stores nothing. The 12-megapixel photos are enlarged from PHOTOS, with grain added so that they decode as
slowly as a camera's.
"""

import argparse
import json
import math
import os
import shutil
import tempfile
import time
from pathlib import Path

import dlib
import numpy as np
from PIL import Image

from facegraph.ingest.media import ModelSpec, list_media, resolve_model
from facegraph.ingest.media.finder import ENLARGEMENT
from facegraph.settings import load_settings
from live_stack import LiveStack, live_stack

ROUNDS = 3


def plain_loop(paths: list[Path], model: ModelSpec) -> int:
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(model.landmarks))
    recogniser = dlib.face_recognition_model_v1(str(model.recogniser))
    embeddings = []
    for path in paths:
        image = Image.open(path).convert("RGB")
        scale = min(ENLARGEMENT, math.sqrt(model.detector_pixels / (image.width * image.height)))
        size = round(image.width * scale), round(image.height * scale)
        pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1))
        embeddings += [recogniser.compute_face_descriptor(pixels, predictor(pixels, box)) for box in detector(pixels)]
    return len(embeddings)


def copy(paths: list[Path], folder: Path) -> None:
    for number, path in enumerate(paths):
        shutil.copy(path, folder / f"{number}{path.suffix}")


def enlarge(paths: list[Path], folder: Path) -> None:
    grain = Image.effect_noise((4000, 3000), 40).convert("RGB")
    for number in range(len(paths)):
        picture = Image.new("RGB", grain.size, "grey")
        for place in range(2):
            picture.paste(Image.open(paths[number - place]).resize((2000, 2000)), (2000 * place, 500))
        Image.blend(picture, grain, 0.1).save(folder / f"{number}.jpg", quality=92)


def one_round(stack: LiveStack, folder: str, collection: str, model: ModelSpec) -> tuple[float, float, int, int]:
    """The seconds of the loop and of the import, and the faces that each found."""
    start = time.perf_counter()
    faces = plain_loop(list_media(Path(folder)).paths, model)
    plain = time.perf_counter() - start
    ours, counts = stack.timed("import", folder, "-c", collection, "--model", "dlib", "--json")
    return plain, ours, faces, json.loads(counts)["added"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=200, help="how many of the photos to use as they are")
    parser.add_argument("--large", type=int, default=60, help="how many 12-megapixel photos to make")
    arguments = parser.parse_args()
    model = resolve_model(load_settings(), "dlib")
    paths = list_media(arguments.photos).paths
    sets = (("as given", copy, paths[: arguments.count]), ("at 12 megapixels", enlarge, paths[: arguments.large]))

    print(f"{os.cpu_count()} cores.\n")
    print(
        "| Photos | Plain loop, photos an hour | Import, photos an hour | Ratio in each round | Faces (loop, import) |"
    )
    print("| --- | ---: | ---: | ---: | ---: |")
    with live_stack() as stack:
        stack.env["FACEGRAPH_MODELS"] = str(model.recogniser.parent)
        stack.command("import", paths[0], "-c", "warm-up", "--model", "dlib")
        for name, make, chosen in sets:
            with tempfile.TemporaryDirectory() as folder:
                make(chosen, Path(folder))
                rounds = [one_round(stack, folder, f"{name} {number}", model) for number in range(ROUNDS)]
            plain, ours, faces, added = np.median(rounds, axis=0)
            rates = " | ".join(f"{3600 * len(chosen) / seconds:,.0f}" for seconds in (plain, ours))
            ratios = ", ".join(f"{ratio:.2f}" for ratio in sorted(one[0] / one[1] for one in rounds))
            print(f"| {len(chosen)} {name} | {rates} | {ratios} | {faces:.0f}, {added:.0f} |", flush=True)


if __name__ == "__main__":
    main()
