# A pod with no tfgate annotation is left alone, whatever it runs.
metadata:
  name: run
  labels: {tier: prod}
  annotations:
    other.example/inject: "true"
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply, -auto-approve]
--- # result
metadata:
  annotations:
    other.example/inject: "true"
  labels:
    tier: prod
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
