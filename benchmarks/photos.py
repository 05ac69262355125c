"""Photos per hour, against a plain one-process dlib loop with the same detector settings.

Usage: FACEGRAPH_MODELS=FOLDER python benchmarks/photos.py PHOTOS [--count 200] [--large 24]

The 12-megapixel photos are enlarged from PHOTOS, with grain added so that they decode as slowly as a camera's.
"""

import argparse
import math
import os
import tempfile
import time
from itertools import islice
from pathlib import Path

import dlib
import numpy as np
from PIL import Image

from facegraph.ingest.media import ModelSpec, analyse_many, media_files, resolve_model
from facegraph.ingest.media.finder import ENLARGEMENT
from facegraph.settings import load_settings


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


def facegraph(paths: list[Path], model: ModelSpec) -> int:
    """Starting the processes, hashing, crops and previews are all in the time."""
    return sum(len(result.faces) for result in analyse_many(paths, model))


def enlarged(paths: list[Path], folder: Path) -> list[Path]:
    grain = Image.effect_noise((4000, 3000), 40).convert("RGB")
    for number in range(len(paths)):
        picture = Image.new("RGB", grain.size, "grey")
        for place in range(2):
            picture.paste(Image.open(paths[number - place]).resize((2000, 2000)), (2000 * place, 500))
        Image.blend(picture, grain, 0.1).save(folder / f"{number}.jpg", quality=92)
    return sorted(folder.iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=200, help="how many of the photos to use as they are")
    parser.add_argument("--large", type=int, default=24, help="how many 12-megapixel photos to make")
    arguments = parser.parse_args()
    model = resolve_model(load_settings(), "dlib")
    paths = list(islice(media_files(arguments.photos), arguments.count))

    print(f"{os.cpu_count()} cores.\n")
    print("| Photos | Plain loop, photos an hour | facegraph, photos an hour | Ratio | Faces (loop, facegraph) |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for name, files in (
            ("as given", paths),
            ("at 12 megapixels", enlarged(paths[: arguments.large], Path(folder))),
        ):
            rates, faces = [], []
            for run in (plain_loop, facegraph):
                start = time.perf_counter()
                faces.append(run(files, model))
                rates.append(3600 * len(files) / (time.perf_counter() - start))
            ratio = rates[1] / rates[0]
            print(f"| {len(files)} {name} | {rates[0]:,.0f} | {rates[1]:,.0f} | {ratio:.1f} | {faces[0]}, {faces[1]} |")


if __name__ == "__main__":
    main()
