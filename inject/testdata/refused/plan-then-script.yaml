# Another container's script may apply the plan.
metadata:
  annotations:
    tfgate.dev/volumes: "plan: {volumes: [{name: a, emptyDir: {}}]}"
spec:
  restartPolicy: Never
  initContainers: [{name: plan, image: a, command: [tofu, plan, -out=p]}]
  containers: [{name: apply, image: b, command: [/scripts/apply.sh]}]
--- # result
# deny: tfgate.dev/volumes.plan: these volumes depend on the phase, which can't be told: the pod plans, and also runs a program that may apply; set tfgate.dev/phase to plan, apply or destroy
