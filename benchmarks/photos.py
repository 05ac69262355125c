"""Photos an hour of `facegraph import` at 12 megapixels, against its own dlib path and a plain OpenCV loop.

Usage: FACEGRAPH_MODELS=FOLDER python benchmarks/photos.py PHOTOS [--count 120] [--side 2000] [--rounds 3]

It needs opencv-python-headless, and all that `facegraph models download` gets. An import is the whole command, into a
stack that has had one photo: its start, crops and Neo4j are in the time. The dlib path is what an installation with
only dlib's files does. The loop has the same two models and the same smallest face, may use every core, stores nothing,
and is timed without its start. Each photo has two of the PHOTOS enlarged, with grain so that it decodes as slowly as a
camera's. A small --side, such as 200, costs the import a second decoding at full size.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facegraph.ingest.media import ModelSpec, list_media, resolve_model
from facegraph.ingest.media.network import with_plain_weights
from facegraph.ingest.media.published import PACKS
from facegraph.settings import load_settings
from live_stack import LiveStack, live_stack

SIZE, SCANNED = (4000, 3000), (2000, 1500)  # a face of 40 pixels is 20 wide for the detector


def plain_loop(folder: Path, model: ModelSpec) -> tuple[float, int]:
    detector = cv2.FaceDetectorYN.create(str(model.yunet), "", SCANNED, 0.7)
    # OpenCV cannot load SFace's quantised file as it is published.
    weights = np.frombuffer(with_plain_weights(model.recogniser).SerializeToString(), np.uint8)
    recogniser = cv2.FaceRecognizerSF.create("onnx", weights, np.empty(0, np.uint8))
    start, embeddings = time.perf_counter(), []
    for path in sorted(folder.iterdir()):
        image = cv2.imread(str(path))
        _, faces = detector.detect(cv2.resize(image, SCANNED, interpolation=cv2.INTER_AREA))
        for face in () if faces is None else faces:
            embeddings.append(recogniser.feature(recogniser.alignCrop(image, face * (SIZE[0] / SCANNED[0]))))
    return time.perf_counter() - start, len(embeddings)


def imported(stack: LiveStack, folder: Path, collection: str, models: Path, model: str) -> tuple[float, int]:
    stack.env["FACEGRAPH_MODELS"] = str(models)
    seconds, counts = stack.timed("import", folder, "-c", collection, "--model", model, "--json")
    return seconds, json.loads(counts)["added"]


def enlarge(paths: list[Path], folder: Path, side: int) -> None:
    grain = Image.effect_noise(SIZE, 40).convert("RGB")
    for number in range(len(paths)):
        picture = Image.new("RGB", SIZE, "grey")
        for place in range(2):
            picture.paste(Image.open(paths[number - place]).resize((side, side)), (2000 * place, 500))
        Image.blend(picture, grain, 0.1).save(folder / f"{number}.jpg", quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=120, help="how many 12-megapixel photos to make")
    parser.add_argument("--side", type=int, default=2000, help="of each portrait; its face is about 0.4 as wide")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    model = resolve_model(load_settings(), "sface", detector="yunet")
    paths, every = list_media(arguments.photos).paths[: arguments.count], model.recogniser.parent

    with tempfile.TemporaryDirectory() as scratch, live_stack() as stack:
        folder, only_dlib = Path(scratch, "photos"), Path(scratch, "dlib")
        folder.mkdir()
        only_dlib.mkdir()
        for name in PACKS["dlib"].sources:
            shutil.copy(every / name, only_dlib)
        enlarge(paths, folder, arguments.side)
        imported(stack, paths[0], "warm-up", every, "sface")
        sides = {
            "facegraph import": lambda round_: imported(stack, folder, f"sface {round_}", every, "sface"),
            "facegraph import with dlib": lambda round_: imported(stack, folder, f"dlib {round_}", only_dlib, "dlib"),
            "Plain OpenCV loop": lambda round_: plain_loop(folder, model),
        }
        rounds = np.array([[run(round_) for run in sides.values()] for round_ in range(arguments.rounds)])

    print(f"{len(paths)} photos of 12 megapixels, on {os.cpu_count()} cores. OpenCV {cv2.__version__}.\n")
    print("| | Photos an hour | Faces found | `facegraph import` over it, in each round |")
    print("| --- | ---: | ---: | ---: |")
    for place, side in enumerate(sides):
        seconds, faces = np.median(rounds[:, place], axis=0)
        ratios = ", ".join(f"{ratio:.2f}" for ratio in sorted(rounds[:, place, 0] / rounds[:, 0, 0])) if place else ""
        print(f"| {side} | {3600 * len(paths) / seconds:,.0f} | {faces:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
