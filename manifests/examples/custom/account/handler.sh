#!/bin/sh
# Keeps each account as a JSON file in ./accounts. Secrets go through pipes, never through arguments.
set -eu
umask 077
request=$(cat)
ask() { printf '%s' "$request" | jq "$@"; }

[ "$(ask .version)" = 1 ] || { echo '{"error": "this handler speaks version 1"}'; exit 1; }
id=$(ask -r '.id // .properties.name')
case $id in '' | *[!a-z0-9-]*) echo '{"error": "a name holds only a-z, 0-9 and -"}'; exit 1 ;; esac
file=accounts/$id.json

save() { # TOKEN
  request=$(printf '%s\n"%s"' "$request" "$1" | jq -s '.[0] + {token: .[1]}')
  ask '{settings: .properties, password: .sensitive_properties.password, token}' >"$file.new"
  mv "$file.new" "$file"
}

report() {
  jq --arg file "$file" '{
    live: .settings, sensitive_properties: {password},
    outputs: {file: $file}, sensitive_outputs: {token}
  }' "$file"
}

case $(ask -r .action) in
  create)
    mkdir -p accounts
    (set -C; echo '{}' >"$file") # fails if the account is someone else's
    jq -n --arg id "$id" '{id: $id}' # from here on, a failure leaves no orphan
    save "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
    report
    ;;
  read)
    [ ! -e accounts ] || (cd accounts) # what can't be looked for is not gone
    if [ -e "$file" ]; then report; else echo '{"gone": true}'; fi
    ;;
  update)
    save "$(ask -r .sensitive_outputs.token)"
    report
    ;;
  delete)
    rm -f "$file"
    echo '{}'
    ;;
esac
