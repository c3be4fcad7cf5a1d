package call

import (
	"errors"
	"fmt"
	"os"

	"github.com/tfgate/tfgate/inject/internal/hook"
	"github.com/tfgate/tfgate/inject/runner/internal/environ"
	"github.com/tfgate/tfgate/inject/runner/internal/planfile"
)

// plan runs a plan and its post hooks.
func (c *call) plan() outcome {
	if c.parsed.Out != "" && c.parsed.Out != os.DevNull {
		file := within(c.dir, c.parsed.Out)
		result := c.perform()
		if !result.ok {
			return c.afterPlan(result, nil)
		}
		digest, _ := planfile.Digest(file) // a plan that can't be read again is checked when it is applied
		if len(c.Pod.HooksAt(hook.PostPlan)) > 0 {
			// Until the hooks have passed it, in case this process is killed.
			c.remember(digest, planRecord{Checked: true, Destroy: c.parsed.Destroy, Rejected: true})
		}
		result = c.afterPlan(result, &shownPlan{file: file})
		c.remember(digest, planRecord{Checked: true, Destroy: c.parsed.Destroy, Rejected: !result.ok})
		return result
	}
	for _, spec := range c.Pod.HooksAt(hook.PostPlan) {
		if spec.RunsAfter(true) {
			plan, result := c.planPrivately(c.parsed.Succeeded)
			return c.afterPlan(result, plan)
		}
	}
	return c.afterPlan(c.perform(), nil)
}

// planPrivately saves the call's plan where only its hooks see it. The plan is nil if that failed.
func (c *call) planPrivately(succeeded func(int) bool) (*shownPlan, outcome) {
	file, err := c.private.Path("plan")
	if err == nil {
		err = c.admit()
	}
	if err != nil {
		return nil, c.fail(err)
	}
	// Otherwise the CLI would tell the caller how to apply a file that is about to be deleted.
	env := c.rewrittenEnv().With("TF_IN_AUTOMATION", "1")
	result := c.runCLI(c.parsed.PlanArgs(file), env, succeeded)
	if !result.ok {
		return nil, result
	}
	return &shownPlan{file: file}, result
}

func (c *call) rewrittenEnv() environ.Env { return c.cliEnv().Without(c.parsed.ArgsVariables()...) }

// planThenApply stands in for an apply or destroy that would have made its own plan.
func (c *call) planThenApply() outcome {
	plan, result := c.planPrivately(func(code int) bool { return code == 0 || code == 2 })
	if !result.ok {
		return c.afterPlan(result, nil)
	}
	saysChanges := result.code == 2
	digest, _ := planfile.Digest(plan.file) // if there is no file, the hooks and the apply say so
	if result = c.afterPlan(success, plan); !result.ok {
		return result
	}
	// A saved plan is applied with no question asked, so the question is asked here.
	// The exit code alone won't do: a wrapper script may have dropped it.
	if !c.parsed.Bool("auto-approve") && (saysChanges || c.showsChanges(plan)) {
		if err := confirm(c.stop.ctx, os.Stdin, os.Stdout, c.parsed.Destroy); err != nil {
			return c.fail(fmt.Errorf("%s changed nothing: %w", c.title(), err))
		}
	}
	if err := unchanged(plan.file, digest); err != nil {
		return c.fail(err)
	}
	args := c.parsed.ApplyArgs(plan.file, plan.needsVariables || takesVariablesAgain(plan))
	return c.runCLI(args, c.rewrittenEnv(), c.parsed.Succeeded)
}

func unchanged(file, digest string) error {
	if now, _ := planfile.Digest(file); now != digest {
		return errors.New("the plan changed while the post-plan hooks ran, so it is not applied; hooks may read $TFGATE_PLAN, but not write it")
	}
	return nil
}

// takesVariablesAgain reports whether the plan's CLI accepts -var beside a saved plan. Ephemeral
// variables aren't saved, so they must be given again; releases from before them refuse that.
func takesVariablesAgain(plan *shownPlan) bool {
	var major, minor int
	_, _ = fmt.Sscanf(plan.version(), "%d.%d", &major, &minor) // no version reads as an old one
	return major > 1 || major == 1 && minor >= 10
}
