"""Live faces: the quick worker gives each new face an identity, with no run.

It never moves an earlier face, and never merges two identities.
"""

from facegraph.services.live.settling import settle
