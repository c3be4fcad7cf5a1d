# A call of version does not show where the work is done.
metadata:
  annotations:
    tfgate.dev/inject: "true"
spec:
  restartPolicy: Never
  containers: [{name: first, command: [sh, -c, tofu version && helper]}, {name: second, command: [./apply.sh]}]
--- # result
# deny: tfgate.dev/containers: the command lines don't show which containers run the CLI; set this annotation to those among first, second that do
