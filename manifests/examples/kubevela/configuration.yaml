# Needs the kubevela component. The Secret and the ConfigMap are those of ../vm/setup.yaml.
apiVersion: terraform.core.oam.dev/v1beta2
kind: Configuration
metadata:
  name: vm
  annotations:
    tfgate.dev/volumes: |
      volumes:      [{name: cloud-init, secret: {secretName: cloud-init}}]
      volumeMounts: [{name: cloud-init, mountPath: /cloud-init, readOnly: true}]
      destroy:
        volumes:      [{name: scripts, configMap: {name: cleanup, defaultMode: 0555}}]
        volumeMounts: [{name: scripts, mountPath: /scripts}]
    tfgate.dev/hooks: |
      - name: check-cloud-init
        when: pre-start
        script: grep -q '^#cloud-config' /cloud-init/user-data && echo "cloud-init data is valid"
      - name: deregister
        when: post-destroy
        script: /scripts/deregister.sh "$TFGATE_PHASE"
        onFailure: continue # the controller's pods restart on failure, which would repeat the run
spec:
  inlineCredentials: true
  variable: {words: 3}
  hcl: |
    terraform {
      required_providers {
        random = { source = "hashicorp/random", version = "~> 3.6" }
      }
    }

    variable "words" {
      type    = number
      default = 2
    }

    resource "random_pet" "name" {
      length  = var.words
      keepers = { user_data = filesha256("/cloud-init/user-data") }
    }
