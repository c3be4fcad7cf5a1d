#!/usr/bin/env python3
"""Keeps each account as a JSON file in ./accounts."""
import json
import os
import re
import secrets
import sys
from pathlib import Path


def answer(**fields):
    print(json.dumps(fields), flush=True)  # an id left in a buffer dies with the process


def fail(error):
    answer(error=error)
    sys.exit(1)


def save(token):
    password = request["sensitive_properties"]["password"]
    new = file.with_suffix(".new")
    new.write_text(json.dumps({"settings": request["properties"], "password": password, "token": token}, indent=2))
    new.replace(file)


def report():
    account = json.loads(file.read_bytes())
    answer(
        live=account.get("settings"),
        sensitive_properties={"password": account.get("password")},
        outputs={"file": str(file)},
        sensitive_outputs={"token": account.get("token")},
    )


os.umask(0o077)
request = json.load(sys.stdin.buffer)
if request["version"] != 1:
    fail("this handler speaks version 1")
name = request["id"] or request["properties"]["name"]
if not re.fullmatch("[a-z0-9-]+", name):
    fail("a name holds only a-z, 0-9 and -")
file = Path("accounts", name + ".json")

if request["action"] == "create":
    file.parent.mkdir(exist_ok=True)
    with file.open("x") as claim:  # fails if the account is someone else's
        claim.write("{}")
    answer(id=name)  # from here on, a failure leaves no orphan
    save(secrets.token_hex(16))
    report()
elif request["action"] == "read":
    try:
        report()
    except FileNotFoundError:
        answer(gone=True)
elif request["action"] == "update":
    save(request["sensitive_outputs"]["token"])
    report()
elif request["action"] == "delete":
    file.unlink(missing_ok=True)
    answer()
