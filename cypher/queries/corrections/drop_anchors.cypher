// No face stands for this identity's name any longer.
MATCH (f:Face {collection: $collection, _anchor: $id})
USING INDEX f:Face(collection, _anchor)
REMOVE f._anchor
