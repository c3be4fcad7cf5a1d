metadata:
  name: run
  labels: {unshared: "true"}
  annotations:
    tfgate.dev/providers: "{share: [hashicorp/aws, not an address], handshake: {magicCookie: two words, protocolVersion: 4}}"
spec:
  restartPolicy: Never
  containers:
    - {name: cli, image: tools:1, command: [tofu, plan]}
--- # result
# deny: tfgate.dev/providers.share[1]: "not an address" is not a provider's address; write it as hashicorp/aws or example.com/acme/thing
# deny: tfgate.dev/providers.handshake.magicCookie: it must be at most 256 printable ASCII characters, with no spaces; leave it out for the usual cookie
# deny: tfgate.dev/providers.handshake.protocolVersion: there is no plugin protocol 4; write 5 or 6, or leave it to the provider
# deny: tfgate.dev/providers.share: the platform decides what is shared in this namespace; remove this setting
