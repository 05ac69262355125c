"""How many centre faces are found in a folder of portraits, and how well they cluster with default settings.

Usage: FACEGRAPH_MODELS=FOLDER python benchmarks/photo_accuracy.py PHOTOS [MODEL ...]

PHOTOS has a subfolder for each person, whose face is at the centre of each photo, as in Labeled Faces in the Wild.
The other faces in the photos are clustered too, but not scored.

The table is of `../shared/photos/lfw sface dlib`: 506 photos of 140 people. The row of HOG is from a folder with only
dlib's files.
"""

import sys
from pathlib import Path

from PIL import Image
from sklearn.metrics.cluster import pair_confusion_matrix

from facegraph.clustering.options import Options
from facegraph.ingest.media import list_media
from facegraph.ingest.read import read_faces
from facegraph.progress import silent
from facegraph.services.offline.study import cluster_faces


def is_central(face: dict) -> bool:
    with Image.open(face["media"]) as image:
        return face["left"] < image.width / 2 < face["right"] and face["top"] < image.height / 2 < face["bottom"]


def main(photos: str, *models: str) -> None:
    total = len(list_media(Path(photos)).paths)
    print("| Model | Centre faces found | Weak | Pairwise precision | Recall | F |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for model in models or ["sface"]:
        faces = read_faces(photos, model=model)
        labels = cluster_faces(faces, Options(), silent).labels
        rows = {Path(face["media"]): row for row, face in enumerate(faces.metadata) if is_central(face)}
        central = list(rows.values())
        (_, wrong), (missed, right) = pair_confusion_matrix([path.parent.name for path in rows], labels[central])
        scores = right / (right + wrong), right / (right + missed), 2 * right / (2 * right + wrong + missed)
        cells = [model, f"{len(rows)} of {total}", faces.weak[central].sum(), *(f"{score:.3f}" for score in scores)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
