#!/usr/bin/env node
// Keeps each account as a JSON file in ./accounts.
const crypto = require("node:crypto");
const fs = require("node:fs");

const answer = (fields) => fs.writeSync(1, JSON.stringify(fields) + "\n");

function fail(error) {
  answer({ error });
  process.exit(1);
}

const request = JSON.parse(fs.readFileSync(0, "utf8"));
if (request.version !== 1) fail("this handler speaks version 1");
const id = request.id ?? request.properties.name;
if (!/^[a-z0-9-]+$/.test(id)) fail("a name holds only a-z, 0-9 and -");
const file = `accounts/${id}.json`;

function save(token) {
  const account = { settings: request.properties, password: request.sensitive_properties.password, token };
  fs.writeFileSync(`${file}.new`, JSON.stringify(account, null, 2), { mode: 0o600 });
  fs.renameSync(`${file}.new`, file);
}

function report() {
  const { settings, password, token } = JSON.parse(fs.readFileSync(file, "utf8"));
  answer({ live: settings, sensitive_properties: { password }, outputs: { file }, sensitive_outputs: { token } });
}

switch (request.action) {
  case "create":
    fs.mkdirSync("accounts", { recursive: true });
    fs.writeFileSync(file, "{}", { flag: "wx" }); // fails if the account is someone else's
    answer({ id }); // from here on, a failure leaves no orphan
    save(crypto.randomBytes(16).toString("hex"));
    report();
    break;
  case "read":
    try {
      report();
    } catch (error) {
      if (error.code !== "ENOENT") throw error;
      answer({ gone: true });
    }
    break;
  case "update":
    save(request.sensitive_outputs.token);
    report();
    break;
  case "delete":
    fs.rmSync(file, { force: true });
    answer({});
    break;
}
