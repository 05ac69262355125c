"""Makes up a collection, for trying the product with no data at hand."""

import numpy as np

from facegraph.ingest.faces import Faces, Metadata

_PEOPLE = 300
_DIMENSION = 128
_CAMERAS = ("north gate", "south gate", "lobby")


def synthetic_faces() -> Faces:
    """Always the same. As in a real archive, a few people are seen often and most are seen once or twice."""
    rng = np.random.default_rng(0)
    sizes = np.maximum(150 // np.arange(1, _PEOPLE + 1) ** 0.85, 1).astype(int)
    person = rng.permutation(np.repeat(np.arange(_PEOPLE), sizes))
    noise = rng.standard_normal((len(person), _DIMENSION)) * rng.uniform(0.4, 0.8, (len(person), 1))
    embeddings = (rng.standard_normal((_PEOPLE, _DIMENSION))[person] + noise).astype(np.float32)
    metadata: list[Metadata] = [
        {"camera": _CAMERAS[row // 3 % len(_CAMERAS)], "media": f"frame-{row // 3}", "made_up_person": number}
        for row, number in enumerate(person.tolist())
    ]
    return Faces([f"synthetic:{row}" for row in range(len(person))], embeddings, metadata)
