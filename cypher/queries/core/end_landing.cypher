MATCH (l:Landing {collection: $collection})
SET l.ended = CASE WHEN l.ended > $number THEN l.ended ELSE $number END
