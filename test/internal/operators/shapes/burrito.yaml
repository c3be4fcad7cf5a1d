# For the TerraformLayer "vm".
apiVersion: v1
kind: Pod
metadata:
  generateName: vm-plan-
  labels: {burrito/component: runner, burrito/managed-by: vm-plan-abcde, burrito/action: plan}
spec:
  restartPolicy: Never
  containers:
    - name: runner
      image: test.local/burrito:1
      command: [burrito]
      args: [runner, start]
      env: [{name: BURRITO_RUNNER_LAYER_NAME, value: vm}]
