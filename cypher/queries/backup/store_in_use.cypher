// Whether it has ever had a collection or a job.
RETURN EXISTS { MATCH (c:Collection) WHERE c.name IS NOT NULL }
  OR EXISTS { MATCH (j:Job) USING INDEX SEEK j:Job(id) WHERE j.id > '' }
