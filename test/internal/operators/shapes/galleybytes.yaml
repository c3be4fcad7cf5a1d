# For the Terraform "vm", whose UID is OWNER. STEP is the task.
apiVersion: v1
kind: Pod
metadata:
  generateName: vm-x1y2z3w4-v1-STEP-
  labels:
    app.kubernetes.io/name: terraform-operator
    app.kubernetes.io/component: terraform-operator-runner
    app.kubernetes.io/instance: STEP
  ownerReferences: [{apiVersion: tf.galleybytes.com/v1beta1, kind: Terraform, name: vm, uid: OWNER, controller: true}]
spec:
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000, fsGroup: 2000}
  containers:
    - name: task
      image: test.local/galleybytes:1
      env: [{name: TFO_TASK, value: STEP}, {name: HOME, value: /home/tfo-runner}]
      volumeMounts: [{name: tfohome, mountPath: /home/tfo-runner}, {name: main-module-addons, mountPath: /tmp/main-module-addons}]
  volumes:
    - {name: tfohome, persistentVolumeClaim: {claimName: home}}
    - {name: main-module-addons, configMap: {name: module}}
