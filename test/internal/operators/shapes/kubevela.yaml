# For the Configuration "vm". JOB is vm-apply or UID-apply, and ACTION apply or destroy.
apiVersion: v1
kind: Pod
metadata:
  generateName: JOB-
  labels: {job-name: JOB}
  annotations: {sidecar.istio.io/inject: "false"}
spec:
  serviceAccountName: tf-executor-service-account
  restartPolicy: OnFailure
  initContainers:
    - name: prepare-input-terraform-configurations
      image: test.local/kubevela:1
      command: [sh, -c, cp /opt/tf-configuration/* /data]
      volumeMounts: &both [{name: vm, mountPath: /data}, {name: tf-input-configuration, mountPath: /opt/tf-configuration}]
    - name: terraform-init
      image: test.local/kubevela:1
      command: [sh, -c, terraform init]
      volumeMounts: [{name: vm, mountPath: /data}]
  containers:
    - name: terraform-executor
      image: test.local/kubevela:1
      command: [bash, -c, terraform ACTION -lock=false -auto-approve]
      volumeMounts: *both
  volumes:
    - {name: vm, emptyDir: {}}
    - {name: tf-input-configuration, configMap: {name: module}}
    - {name: tf-backend, emptyDir: {}}
