"""Photos and video: importing, uploading, reading, searching, and changing their model."""
