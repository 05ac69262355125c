// Each face's row and identity, and its value of the first of the properties $names that it has.
MATCH (f:Face)
USING INDEX f:Face(collection, _row)
WHERE f.collection = $collection AND $start <= f._row < $end AND f.identity_id IS NOT NULL
RETURN collect(f._row), collect(f.identity_id), collect([name IN $names WHERE f[name] IS NOT NULL | f[name]][..1])
