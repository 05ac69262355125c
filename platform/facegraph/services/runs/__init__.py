"""A run on its worker: neighbours, cluster, apply decisions, match ids, score, publish."""
