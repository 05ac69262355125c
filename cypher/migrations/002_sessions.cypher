// Format 2. Each statement is safe to repeat.
CREATE CONSTRAINT session_id IF NOT EXISTS FOR (n:Session) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT spot_check_id IF NOT EXISTS FOR (n:SpotCheck) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE INDEX session_expiry IF NOT EXISTS FOR (n:Session) ON (n.expires_at);
CREATE CONSTRAINT landing_collection IF NOT EXISTS FOR (n:Landing) REQUIRE n.collection IS UNIQUE;
CREATE INDEX unseen_id IF NOT EXISTS FOR (n:Unseen) ON (n.collection, n.id);
CREATE INDEX media_retagged IF NOT EXISTS FOR (n:Media) ON (n.collection, n._retagged);
CREATE INDEX job_created IF NOT EXISTS FOR (n:Job) ON (n.created_at, n.id);
CREATE INDEX identity_metadata IF NOT EXISTS FOR (n:Identity) ON (n.collection, n._has_metadata);
CREATE CONSTRAINT bulk_id IF NOT EXISTS FOR (n:Bulk) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE CONSTRAINT webhook_id IF NOT EXISTS FOR (n:Webhook) REQUIRE n.id IS UNIQUE;
CREATE INDEX delivery_number IF NOT EXISTS FOR (n:Delivery) ON (n.webhook, n.number);
CREATE CONSTRAINT link_id IF NOT EXISTS FOR (n:Link) REQUIRE n.id IS UNIQUE;
CREATE INDEX link_rank IF NOT EXISTS FOR (n:Link) ON (n.status, n._rank, n.id);
CREATE INDEX link_end_link IF NOT EXISTS FOR (n:LinkEnd) ON (n.link);
CREATE INDEX link_end_identity IF NOT EXISTS FOR (n:LinkEnd) ON (n.collection, n.identity);
CREATE INDEX identity_bridging IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.bridging);
CREATE INDEX media_taken IF NOT EXISTS FOR (n:Media) ON (n.collection, n.taken_at);
CREATE CONSTRAINT saved_query_name IF NOT EXISTS FOR (n:SavedQuery) REQUIRE n.name IS UNIQUE;
