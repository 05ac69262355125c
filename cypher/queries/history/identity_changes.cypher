// The seq of each change that lists the identity.
MATCH (change:Change {collection: $collection})
WHERE change.seq IS NOT NULL AND $identity IN change.identities
RETURN change.seq
