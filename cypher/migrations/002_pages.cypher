// Format 2. Each statement is safe to repeat.
CREATE INDEX media_taken IF NOT EXISTS FOR (n:Media) ON (n.collection, n.taken_at, n.id);
