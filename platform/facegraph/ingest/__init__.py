"""Files in, faces out: arrays, tables, photos and video."""
