// Format 1. Each statement is safe to repeat. An index over several properties holds only the nodes that have them all.
CREATE CONSTRAINT store_key IF NOT EXISTS FOR (n:Store) REQUIRE n.key IS UNIQUE;
CREATE CONSTRAINT collection_name IF NOT EXISTS FOR (n:Collection) REQUIRE n.name IS UNIQUE;

CREATE CONSTRAINT face_id IF NOT EXISTS FOR (n:Face) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE INDEX face_row IF NOT EXISTS FOR (n:Face) ON (n.collection, n._row);
CREATE INDEX face_identity IF NOT EXISTS FOR (n:Face) ON (n.collection, n.identity_id, n.id);
CREATE INDEX face_cluster IF NOT EXISTS FOR (n:Face) ON (n.collection, n._cluster);
CREATE INDEX face_anchor IF NOT EXISTS FOR (n:Face) ON (n.collection, n._anchor);
CREATE INDEX face_left IF NOT EXISTS FOR (n:Face) ON (n.collection, n._left);
CREATE INDEX waiting_row IF NOT EXISTS FOR (n:Waiting) ON (n.collection, n._row);

CREATE CONSTRAINT identity_id IF NOT EXISTS FOR (n:Identity) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE INDEX identity_quality IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.quality, n.id);
CREATE INDEX identity_size IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.size, n.id);
CREATE INDEX identity_name IF NOT EXISTS FOR (n:Identity) ON (n.collection, n.name, n.id);
CREATE INDEX stale_id IF NOT EXISTS FOR (n:Stale) ON (n.collection, n.id);

CREATE CONSTRAINT media_id IF NOT EXISTS FOR (n:Media) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE CONSTRAINT decision_id IF NOT EXISTS FOR (n:Decision) REQUIRE (n.collection, n.id) IS UNIQUE;
CREATE INDEX decision_seq IF NOT EXISTS FOR (n:Decision) ON (n.collection, n.seq);
CREATE INDEX change_seq IF NOT EXISTS FOR (n:Change) ON (n.collection, n.seq);

CREATE CONSTRAINT job_id IF NOT EXISTS FOR (n:Job) REQUIRE n.id IS UNIQUE;
CREATE INDEX job_status IF NOT EXISTS FOR (n:Job) ON (n.status);
CREATE INDEX job_number IF NOT EXISTS FOR (n:Job) ON (n.collection, n.number);
CREATE INDEX run_number IF NOT EXISTS FOR (n:Run) ON (n.collection, n.number);
CREATE CONSTRAINT worker_id IF NOT EXISTS FOR (n:Worker) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT schedule_id IF NOT EXISTS FOR (n:Schedule) REQUIRE (n.collection, n.id) IS UNIQUE;

CREATE CONSTRAINT token_id IF NOT EXISTS FOR (n:Token) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT audit_id IF NOT EXISTS FOR (n:Audit) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT receipt_id IF NOT EXISTS FOR (n:Receipt) REQUIRE n.id IS UNIQUE;
CREATE INDEX receipt_collection IF NOT EXISTS FOR (n:Receipt) ON (n.collection);
CREATE INDEX receipt_expiry IF NOT EXISTS FOR (n:Receipt) ON (n.expires_at);
