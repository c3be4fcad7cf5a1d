# Refused: the string on line 3 of main.tf never ends.
apiVersion: v1
kind: ConfigMap
metadata:
  name: broken
  labels:
    tfgate.dev/terraform: "true"
data:
  main.tf: |
    resource "random_pet" "name" {
      length = 2
      prefix = "web
    }
