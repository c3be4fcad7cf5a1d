# With nothing mandatory, an opted-out pod is left alone.
metadata:
  name: run
  annotations:
    tfgate.dev/inject: "false"
    tfgate.dev/hooks: |
      - {name: login, when: pre-apply, command: [login]}
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply, -auto-approve]
--- # result
# warn: tfgate.dev/inject: it is "false", so nothing in tfgate.dev/hooks takes effect
# not injected: tfgate.dev/inject is "false", and nothing is mandatory here
metadata:
  annotations:
    tfgate.dev/hooks: |
      - {name: login, when: pre-apply, command: [login]}
    tfgate.dev/inject: "false"
  name: run
spec:
  containers:
  - command:
    - tofu
    - apply
    - -auto-approve
    image: tools:1
    name: cli
  restartPolicy: Never
