package main

import (
	"strconv"
	"strings"
)

const header = `terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 5.0"
    }
  }
}

provider "aws" {
  region = "eu-west-1"
}
`

// The parts of one service, in the style of the community's AWS modules. NN is its number.
const (
	variables = `
variable "service_NN_name" {
  description = "Name of the service, used as the prefix of every resource that belongs to it"
  type        = string
  default     = "service-NN"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]+$", var.service_NN_name))
    error_message = "The name must be in lower case, and start with a letter."
  }
}

variable "service_NN_enabled" {
  description = "Whether to create the service's network and storage"
  type        = bool
  default     = true
}

variable "service_NN_ports" {
  description = "Ports to open, by name, with the address ranges that may reach each"
  type = map(object({
    port     = number
    protocol = optional(string, "tcp")
    cidrs    = optional(list(string), ["10.0.0.0/8"])
  }))
  default = {
    http  = { port = 80 }
    https = { port = 443, cidrs = ["10.1.0.0/16", "10.2.0.0/16"] }
  }
}

variable "service_NN_tags" {
  description = "Tags to add to every resource, beside those that the module sets"
  type        = map(string)
  default     = {}
}
`
	resources = `
################################################################################
# Service NN
################################################################################

locals {
  service_NN_prefix = "${var.service_NN_name}-prod"
  service_NN_zones  = [for zone in ["a", "b", "c"] : "eu-west-1${zone}"]
  service_NN_tags = merge(var.service_NN_tags, {
    Service   = var.service_NN_name
    ManagedBy = "terraform"
  })
}

resource "aws_vpc" "service_NN" {
  count = var.service_NN_enabled ? 1 : 0

  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true

  tags = merge(local.service_NN_tags, { Name = local.service_NN_prefix })
}

resource "aws_subnet" "service_NN" {
  count = var.service_NN_enabled ? length(local.service_NN_zones) : 0

  vpc_id            = aws_vpc.service_NN[0].id
  availability_zone = element(local.service_NN_zones, count.index)
  cidr_block        = cidrsubnet("10.0.0.0/16", 8, count.index)

  tags = merge(local.service_NN_tags, { Name = format("%s-%d", local.service_NN_prefix, count.index) })
}

resource "aws_security_group" "service_NN" {
  name_prefix = "${local.service_NN_prefix}-"
  vpc_id      = try(aws_vpc.service_NN[0].id, null)

  dynamic "ingress" {
    for_each = var.service_NN_ports
    content {
      description = "Allow ${ingress.key}"
      from_port   = ingress.value.port
      to_port     = ingress.value.port
      protocol    = ingress.value.protocol
      cidr_blocks = ingress.value.cidrs
    }
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_s3_bucket" "service_NN" {
  for_each = toset(["logs", "assets"])

  bucket = "${local.service_NN_prefix}-${each.key}"
  tags   = local.service_NN_tags
}

resource "aws_iam_role" "service_NN" {
  name = local.service_NN_prefix

  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ecs-tasks.amazonaws.com" }
    }]
  })
}
`
	outputs = `
output "service_NN_subnet_ids" {
  description = "The ids of the service's subnets, one for each zone"
  value       = aws_subnet.service_NN[*].id
}

output "service_NN_buckets" {
  description = "The ARNs of the service's buckets, by purpose"
  value       = { for purpose, bucket in aws_s3_bucket.service_NN : purpose => bucket.arn }
}
`
)

// module returns a valid module of at least the given size.
func module(size int) map[string][]byte {
	files := map[string][]byte{"versions.tf": []byte(header)}
	for i, total := 0, len(header); total < size; i++ {
		for name, part := range map[string]string{"variables.tf": variables, "main.tf": resources, "outputs.tf": outputs} {
			text := strings.ReplaceAll(part, "NN", strconv.Itoa(i))
			files[name] = append(files[name], text...)
			total += len(text)
		}
	}
	return files
}

// everyRule turns on every built-in rule and all four lists, and adds a rule in CEL.
const everyRule = `{"policies": {"bench": {
  "extends": "restricted",
  "providers": {"allow": ["hashicorp/aws"]},
  "modules": {"allow": ["terraform-aws-modules/*"]},
  "resources": {"deny": ["aws_iam_user"]},
  "backends": {"deny": ["http"]},
  "custom": {"closed-ingress": {
    "resources": ["aws_security_group"],
    "expression": "resource.values.ingress.all(rule, !('0.0.0.0/0' in rule.cidr_blocks))"
  }}
}}}`

// oneRule is conftest's policy.
const oneRule = `package main

deny contains msg if {
	some name
	input.resource.aws_iam_user[name]
	msg := sprintf("aws_iam_user.%s is not allowed", [name])
}
`
