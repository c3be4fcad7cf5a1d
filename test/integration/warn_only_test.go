package integration

import (
	"errors"
	"strings"
)

func (s site) warnOnly() {
	const create, wouldRefuse = "-n warned create --dry-run=server -o yaml -f -", "Warning: tfgate would refuse this: "
	dir := s.overlay(append(folders(s.T, "components", "warn-only", "cert-manager", "production", "node-store", "monitoring"), "warn-only")...)
	s.kubectl("", "create namespace warned")
	s.kubectl("", "label namespace warned tfgate.dev/policy=restricted")
	s.install(dir)
	for _, w := range s.webhooks() {
		if w.ClientConfig.Service.Path != "/warn" || strings.Contains(w.Name, "guard") {
			s.Errorf("%s is registered at %s", w.Name, w.ClientConfig.Service.Path)
		}
	}
	s.route(s.replica.Address)
	await(s.T, func() error {
		if out, _ := s.try(module(true, "{"), create); !strings.Contains(out, wouldRefuse) {
			return errors.New(out)
		}
		return nil
	})
	s.kubectl(module(false, provisioner), "-n warned create -f -")

	all := []string{module(true, "locals {"), kubevelaPod("vm-apply"), object("Pod", injectMe), object("Pod", "tfgate.dev/typo: a")}
	all[0] = strings.Replace(all[0], "name: module", "name: other", 1)
	for _, kind := range kinds {
		all = append(all, object(kind, badHook))
	}
	admitAll := func() string {
		out := s.kubectl(strings.Join(all, "---\n"), create)
		if strings.Contains(out, "tfgate-init") || strings.Contains(out, "/.tfgate") {
			s.Errorf("a pod was injected:\n%s", out)
		}
		return out
	}
	contains(s, admitAll(), wouldRefuse+"configmap/other/main.tf:1:", wouldRefuse+"configmap/module/main.tf:2:", wouldRefuse+"tfgate.dev/hooks[0].when",
		wouldRefuse+"tfgate.dev/typo", "Warning: tfgate only warns here")
	if count, err := s.replica.Metric(`tfgate_admissions_total{kind="Job",result="denied",stage="warn"}`); err != nil || count != 1 {
		s.Errorf("%v Jobs are counted as denied: %v", count, err)
	}
	s.kubectl(object("Pod", injectMe), "-n warned create -f -")
	contains(s, s.kubectl("", "-n warned annotate pod/run tfgate.dev/phase=plan"), wouldRefuse)
	s.kubectl("", "-n warned patch pod/run --type=merge -p", unfinalize)
	s.kubectl("", "-n warned delete pod/run")

	// An outage.
	down := closedAddress(s.T)
	s.patchClients(func(registered) string { return `{"url":"https://` + down + `/warn"}` })
	await(s.T, func() error {
		if out := admitAll(); strings.Contains(out, "Warning: tfgate") {
			return errors.New("the replica still answers")
		}
		return nil
	})
}
