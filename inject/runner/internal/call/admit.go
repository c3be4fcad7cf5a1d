package call

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/runner/internal/engine"
	"github.com/tfgate/tfgate/inject/runner/internal/gate"
	"github.com/tfgate/tfgate/inject/runner/internal/planfile"
	"github.com/tfgate/tfgate/policy"
)

// gate returns the pod's policy, or nil if it has none.
func (c *call) gate() (*gate.Gate, error) {
	if c.policyGate == nil && len(c.Pod.Settings.Policy) > 0 {
		decoded, err := policy.Decode(c.Pod.Settings.Policy)
		if err != nil {
			return nil, fmt.Errorf("the pod's policy can't be read (%w); use the same tfgate image for the webhook and the pod", err)
		}
		c.policyGate = &gate.Gate{Policy: decoded, Mounts: c.Pod.Settings.Mounts, RunDir: c.Pod.RunDir}
	}
	return c.policyGate, nil
}

// admit returns an error if the call must not start.
func (c *call) admit() error {
	if !c.parsed.RunsCode() && !c.parsed.LoadsEncryption() {
		return nil
	}
	if c.parsed.Subcommand == "test" && !c.nested {
		gates := c.Pod.HooksAt(hook.PostPlan)
		if i := slices.IndexFunc(gates, c.Pod.IsMandatory); i >= 0 {
			return fmt.Errorf("%s test applies plans that mandatory hook %q can't be shown; run tests in a pod without that hook", c.title(), gates[i].Name)
		}
	}
	if err := c.keepPipes(); err != nil {
		return err
	}
	g, err := c.gate()
	if g == nil || c.saved.record.Checked {
		return err
	}
	if !c.parsed.RunsCode() && (!g.Policy.BarsCode() || c.engine() != engine.Tofu) {
		return nil
	}
	result, err := c.check(g, c.parsed.Destroy)
	if err != nil {
		return err
	}
	return g.Report(os.Stderr, result)
}

// check applies the policy to the saved plan that the call names, or else to the files in its folder.
func (c *call) check(g *gate.Gate, destroy bool) (policy.Result, error) {
	subject := gate.Subject{Call: c.parsed, Engine: c.engine(), Dir: c.dir, Env: c.cliEnv(), Piped: c.piped.content}
	subject.Call.Destroy = destroy
	file := c.parsed.PlanFile
	if c.parsed.Subcommand == "show" && len(c.parsed.Operands) > 0 {
		file = c.parsed.Operands[0]
	}
	if file == "" && c.parsed.Subcommand == "show" {
		file = c.parsed.Value("plan")
	}
	if file != "" {
		if plan, err := planfile.Open(within(c.dir, file)); err == nil {
			defer plan.Close()
			subject.Plan = plan
		}
	}
	result, err := g.Check(c.stop.ctx, subject)
	if c.stop.interrupted() {
		return result, fmt.Errorf("%s was not started: %w", c.title(), context.Cause(c.stop.ctx))
	}
	return result, err
}
