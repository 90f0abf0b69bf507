// Signs a delivery with Node's own crypto, as a sender's backend would, and prints the reply.
// The body is the example of a `push` event from GitHub's documentation.
//
//   node send-webhook.mjs URL SECRET
import { createHmac } from "node:crypto";
import { createRequire } from "node:module";

const [url, secret] = process.argv.slice(2);
const events = createRequire(import.meta.url)("@octokit/webhooks-examples");
const push = events.find((event) => event.name === "push").examples.find((example) => example.commits.length > 0);

const body = JSON.stringify(push, null, 2);
const sentAt = String(Date.now());
const reply = await fetch(url, {
  method: "POST",
  body,
  headers: {
    "content-type": "application/json; charset=utf-8",
    "x-suede-webhook-timestamp": sentAt,
    "x-suede-webhook-signature": `sha256=${createHmac("sha256", secret).update(`${sentAt}.${body}`).digest("hex")}`,
  },
});
console.log(JSON.stringify({ status: reply.status, sent: push, run: await reply.json() }));
