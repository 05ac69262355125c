// Format 2. Each statement is safe to repeat.
CREATE INDEX identity_bridging IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.bridging);
CREATE INDEX media_taken IF NOT EXISTS FOR (n:Media) ON (n.collection, n.taken_at);
CREATE CONSTRAINT saved_query_name IF NOT EXISTS FOR (n:SavedQuery) REQUIRE n.name IS UNIQUE;
