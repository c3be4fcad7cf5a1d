# The runner needs Linux.
metadata:
  name: run
  annotations:
    tfgate.dev/inject: "true"
spec:
  restartPolicy: Never
  os: {name: windows}
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply, -auto-approve]
--- # result
# deny: os.name: tfgate's runner needs Linux; run the executor on a Linux node
