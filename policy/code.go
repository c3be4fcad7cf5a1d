package policy

// BarsCode reports whether the policy denies provisioners or external programs, as restricted does.
func (p *Policy) BarsCode() bool { return p.entry.BarsCode() }
