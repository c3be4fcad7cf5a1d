# An account, kept as a JSON file in ./accounts. The three handlers do the same thing:
#
#   tofu init && tofu apply -var password=correct-horse -var handler=handler.py

terraform {
  required_providers {
    custom = { source = "tfgate.local/tfgate/custom" }
  }
}

variable "handler" {
  description = "handler.sh (needs jq), handler.js or handler.py"
  default     = "handler.sh"
}

variable "name" { default = "deploy" }

variable "disk_gb" {
  type    = number
  default = 10
}

variable "password" { sensitive = true }

resource "custom_resource" "account" {
  handler = "${path.module}/${var.handler}"
  type    = "account"
  properties = {
    name   = var.name
    groups = ["builders", "readers"]
    quota  = { disk_gb = var.disk_gb, jobs = 4 }
  }
  sensitive_properties = { password = var.password }
  replace_on_change    = ["properties.name"]
}

data "custom_resource" "account" {
  handler = "${path.module}/${var.handler}"
  type    = "account"
  id      = custom_resource.account.id
}

output "file" { value = data.custom_resource.account.outputs.file }

output "token" {
  value     = custom_resource.account.sensitive_outputs.token
  sensitive = true
}
