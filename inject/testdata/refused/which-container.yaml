# Neither script shows the CLI.
metadata:
  name: run
  annotations:
    tfgate.dev/inject: "true"
spec:
  restartPolicy: Never
  containers:
    - {name: first, image: "tools:1", command: [/a.sh]}
    - {name: second, image: "tools:1", command: [/b.sh]}
--- # result
# deny: tfgate.dev/containers: the command lines don't show which containers run the CLI; set this annotation to those among first, second that do
