package apiserver

// MetricsURL is where the replica serves /metrics.
func (r *Replica) MetricsURL() string { return "http://" + r.metrics }
