#!/bin/sh
# Manages the namespaced Kubernetes object whose manifest is the properties. Needs kubectl and jq.
# The id is NAMESPACE/KIND.VERSION.GROUP/NAME. Not for Secrets: properties are shown in plans.
set -eu
request=$(cat)
ask() { printf '%s' "$request" | jq "$@"; }

object() { # VERB FLAG...
  id=$(ask -r .id)
  kubectl "$@" --namespace "${id%%/*}" --ignore-not-found -- "${id#*/}"
}

case $(ask -r .action) in
  create) # not apply, which would take over someone else's object
    ask .properties | kubectl create --save-config -f - >&2
    ask '.properties | (.apiVersion | split("/") | reverse) as [$version, $group]
      | {id: "\(.metadata.namespace)/\(.kind).\($version).\($group // "")/\(.metadata.name)"}'
    ;;
  read) # a kubectl that fails ends the script here, so only "not found" leaves live empty
    live=$(object get -o json)
    if [ -z "$live" ]; then echo '{"gone": true}'; else printf '%s' "$live" | jq '{live: del(.status)}'; fi
    ;;
  update)
    ask .properties | kubectl apply -f - >&2
    echo '{}'
    ;;
  delete)
    object delete >&2
    echo '{}'
    ;;
esac
