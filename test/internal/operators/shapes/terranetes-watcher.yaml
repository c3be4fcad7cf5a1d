apiVersion: v1
kind: Pod
metadata:
  generateName: vm-apply-
  labels: {terraform.appvia.io/configuration: vm, terraform.appvia.io/stage: apply}
spec:
  restartPolicy: Never
  containers: [{name: watch, image: test.local/terranetes:1, command: [/watch_logs.sh]}]
