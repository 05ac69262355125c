// Format 2. Each statement is safe to repeat.
CREATE CONSTRAINT session_id IF NOT EXISTS FOR (n:Session) REQUIRE n.id IS UNIQUE;
CREATE INDEX session_expiry IF NOT EXISTS FOR (n:Session) ON (n.expires_at);
CREATE CONSTRAINT landing_collection IF NOT EXISTS FOR (n:Landing) REQUIRE n.collection IS UNIQUE;
CREATE INDEX unseen_id IF NOT EXISTS FOR (n:Unseen) ON (n.collection, n.id);
CREATE INDEX media_retagged IF NOT EXISTS FOR (n:Media) ON (n.collection, n._retagged);
