package inject

// Operator names the operator that made the pod, as Injector.Operators does. It is empty if none did.
func (a Answer) Operator() string {
	if a.decision == nil || a.decision.Operator == nil {
		return ""
	}
	return a.decision.Operator.Name
}
