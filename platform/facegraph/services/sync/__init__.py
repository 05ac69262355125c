"""Sync: keeps a collection in step with a folder of photos and video.

Each step can be repeated, and a path gets its stamp last, so the next sync finishes one that was stopped. No face goes
because its file is missing, unless someone asks for that.
"""

from facegraph.services.sync.syncing import NAME_SOURCES, Synced, sync_folder
