"""Sync: keeps a collection in step with a folder of photos and video.

Each step can be repeated, and a path gets its stamp last, so the next sync finishes one that was stopped. No face goes
because its file is missing, unless someone asks for that.

1. `survey.py`: compares each path's stamp (size and times) with the Media nodes' `_stamps`, and reads no file.

2. `batches.py`: hands the other files to workers. The command waits for them; a schedule's job (`scheduled.py`) is sent
again by the last.

3. `media/importing.py`: hashes and analyses a batch. `versions.py` tells an edit of the tags from one of the pixels.

4. `media/paths.py`: records what is at each path. An item that has lost its last path to another gets `_replaced_by`.

5. `replacing.py`: once all files are read, passes those items' decisions on, and deletes them as an erasure does, but
with no ledger entry.

A face keeps in `_replaced` the ids of those that it took the place of, and its erasure puts them in the ledger too,
since a backup may hold them.
"""

from facegraph.services.sync.syncing import NAME_SOURCES, Synced, sync_folder
