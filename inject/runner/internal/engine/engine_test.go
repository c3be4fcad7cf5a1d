package engine

import "testing"

func TestByName(t *testing.T) {
	for name, want := range map[string]string{
		"/usr/bin/tofu": Tofu, "tofu_v1.9": Tofu, "terraform": Terraform, "terraform1.5.7": Terraform, "./terraform-1.9": Terraform,
		"terraform-docs": "", "terraform.sh": "", "terraform-2step.sh": "", "terraformer": "", "tofuenv": "", "terragrunt": "", "/terraform/run": "",
	} {
		if got := ByName(name); got != want {
			t.Errorf("ByName(%q) = %q, want %q", name, got, want)
		}
	}
}
