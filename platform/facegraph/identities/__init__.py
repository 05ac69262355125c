"""Labels in, lasting identities out: decisions, id matching and lineage."""
