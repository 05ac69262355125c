// An item is an identity's id, and the quality that it will have.
UNWIND $items AS item
CREATE (:Unseen {collection: $collection, id: item[0], quality: item[1]})
