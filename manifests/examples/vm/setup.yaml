# What the apply and destroy Jobs share. Apply all three files to one namespace, in turn.
apiVersion: v1
kind: ConfigMap
metadata:
  name: vm-module # checked with each Job that mounts it
data:
  main.tf: |
    terraform {
      required_providers {
        random = { source = "hashicorp/random", version = "~> 3.6" }
      }
      backend "kubernetes" {
        secret_suffix     = "vm"
        in_cluster_config = true
      }
    }

    resource "random_pet" "name" {}

    # Stands for a virtual machine, so that the example needs no cloud account.
    resource "terraform_data" "vm" {
      input = {
        name     = random_pet.name.id
        packages = yamldecode(file("/cloud-init/user-data")).packages
      }

      provisioner "local-exec" {
        when        = destroy
        command     = "/scripts/drain.sh"
        environment = { VM = self.input.name }
      }
    }

    output "packages" {
      value = join(", ", terraform_data.vm.output.packages)
    }
---
apiVersion: v1
kind: Secret
metadata:
  name: cloud-init
stringData:
  user-data: |
    #cloud-config
    packages: [nginx, fail2ban]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cleanup
data:
  drain.sh: |
    #!/bin/sh
    echo "draining $VM"
  deregister.sh: |
    #!/bin/sh
    echo "deregistered after $1: $TFGATE_OUTCOME"
---
# The kubernetes backend keeps the state in a Secret, and its lock in a Lease.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tofu
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tofu-state
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tofu-state
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tofu-state}
subjects:
  - {kind: ServiceAccount, name: tofu}
