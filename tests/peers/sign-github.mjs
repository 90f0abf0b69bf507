// Signs a webhook body with GitHub's own library, and prints the headers. It sends nothing.
// Usage: sign-github.mjs SECRET ID < BODY
import { text } from "node:stream/consumers";
import { sign } from "@octokit/webhooks-methods";

const [secret, id] = process.argv.slice(2);
const signature = await sign(secret, await text(process.stdin));
console.log(JSON.stringify({ "X-Hub-Signature-256": signature, "X-GitHub-Event": "issues", "X-GitHub-Delivery": id }));
