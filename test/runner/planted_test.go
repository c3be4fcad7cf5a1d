//go:build linux

package runner

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfgate/tfgate/test/internal/tools"
)

const nullResource = `
terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null", version = "3.3.0" }
  }
}
resource "null_resource" "a" {}
`

// forget leaves the working directory as a new pod would find it.
func (p *pod) forget() {
	p.t.Helper()
	must(p.t, os.RemoveAll(p.path("tfgate/run")))
	must(p.t, os.Mkdir(p.path("tfgate/run"), 0o777))
}

func TestAMirrorsProvidersRunInLaterPods(t *testing.T) {
	eachCLI(t, func(t *testing.T, tf, program string) {
		p := newPod(t, settings{Policy: namedPolicy(t, "restricted", "")}, program)
		p.write("work/sub/main.tf", nullResource)
		p.env = append(p.env, "TF_DATA_DIR=../../data")
		p.run(0, tf, "-chdir=sub", "init")
		p.forget()
		p.run(0, tf, "-chdir=sub", "validate")

		p.forget()
		p.write("home/cli.tfrc", "provider_installation {}\n")
		p.run(1, tf, "-chdir=sub", "validate").says("no init of this pod installed")
		p.run(0, "sh", "-ec", tf+" -chdir=sub init -plugin-dir="+tools.Plugins()+"; "+tf+" -chdir=sub validate")
	})
}

func TestAPackageUnderAnotherSpellingIsRefused(t *testing.T) {
	t.Parallel()
	p := newPod(t, settings{Policy: namedPolicy(t, "restricted", "")}, "terraform")
	p.write("work/main.tf", nullResource)
	p.write("work/.terraform.lock.hcl", `provider "registry.terraform.io/hashicorp/null" { version = "3.3.0" }`)
	dir := "work/.terraform/providers/registry.terraform.io/HashiCorp/null/3.3.0/linux_" + runtime.GOARCH
	must(t, os.MkdirAll(p.path(dir), 0o755))
	p.script(filepath.Join(dir, "terraform-provider-null"), `touch "$POD/ran"`)
	if p.run(1, "terraform", "validate").says("HashiCorp", "is not what init installs"); p.exists("ran") {
		t.Error("the planted program ran")
	}
}

func TestThePolicyFollowsALinkAsTheCLIWill(t *testing.T) {
	t.Parallel()
	p := platformPod(t, "[]", "tofu")
	p.write("work/text", oneResource)
	p.write("work/sub/text", runsCode)
	must(t, os.Symlink("/proc/self/cwd/text", p.path("work/sub/main.tf")))
	p.denied("main.tf:2:", "tofu", "-chdir=sub", "apply", "-auto-approve")
}

func TestASavedPlanDoesNotHideTheFoldersKeyProvider(t *testing.T) {
	t.Parallel()
	p := platformPod(t, "[]", "tofu")
	p.run(0, "tofu", "plan", "-out=p")
	p.write("work/key.tf", externalKey)
	for _, line := range []string{"apply p", "show p"} {
		p.denied("key.tf:3:", append([]string{"tofu"}, strings.Fields(line)...)...)
	}
	_ = p.prepare(p.path("image/tofu"), "apply", "p").cmd.Run() // it fails, having got no key
	if !p.exists("ran") {
		t.Error("a plain apply of a saved plan doesn't start the program, so it needs no check")
	}
}
