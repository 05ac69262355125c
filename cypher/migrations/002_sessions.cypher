// Format 2. Each statement is safe to repeat.
CREATE CONSTRAINT session_id IF NOT EXISTS FOR (n:Session) REQUIRE n.id IS UNIQUE;
CREATE INDEX session_expiry IF NOT EXISTS FOR (n:Session) ON (n.expires_at);
