import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, type Hawker, MARKUP, screenshot, test } from "./support";
import { chain, http, loop, transform } from "./support/flows";

const LONG_ID = "9223372036854775807";

/** Gives the run's id, whether it is done or has failed. */
async function run(hawker: Hawker, flowId: string, body: unknown): Promise<string> {
  return (await (await hawker.send("POST", `/api/flows/${flowId}/run`, body)).json()).runId;
}

async function start(hawker: Hawker, flowId: string): Promise<string> {
  const headers = { authorization: `Bearer ${hawker.adminKey}`, prefer: "respond-async" };
  return (await hawker.api("POST", `/api/flows/${flowId}/run`, { input: {} }, headers)).runId;
}

const node = (page: Page, title: string) => page.getByLabel(`Node ${title}`, { exact: true });
const value = (page: Page, name: string) => page.getByRole("figure", { name, exact: true });
const status = (page: Page) => page.locator(".run-head .run-status");

test("with no runs, the list says how to get one", async ({ page }) => {
  await page.goto("/#/runs");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await expectAccessible(page);
  await screenshot(page, "runs-empty");
  await page.goto("/#/runs/run_unknown");
  await expect(page.getByRole("alert")).toHaveText("There is no such run.");
});

test("a past run opens on its own version, with its text and digits intact", async ({ page, hawker }) => {
  const steps = [http("lookup", hawker.peer.url, { costUsdc: 0.02 }), transform("shape", "trigger", MARKUP)];
  await hawker.launch(chain("orders", steps, { name: MARKUP }));
  const body = `{"input": {"id": ${LONG_ID}, "note": ${JSON.stringify(MARKUP)}}}`;
  await hawker.api("POST", "/api/agents/orders/run", body);
  await hawker.launch(chain("orders", [transform("newer", "1")]));

  await page.goto("/#/runs");
  await page.getByRole("link", { name: "orders" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  await expect(page.getByRole("link", { name: "orders v1" })).toBeVisible();
  await expect(value(page, "Result")).toContainText(LONG_ID);
  await expect(node(page, "lookup")).toContainText("0.02 USDC");
  await expect(node(page, "newer")).toHaveCount(0);
  await expectAccessible(page);
  await screenshot(page, "run");

  await node(page, "lookup").click();
  await expect(value(page, "Input")).toContainText(LONG_ID);
  await node(page, MARKUP).click();
  await page.reload();
  await expect(value(page, "Input")).toContainText('"status": 200');
  await expect(value(page, "Output")).toContainText(JSON.stringify(MARKUP));
  await expect(page.locator("main img, main b")).toHaveCount(0);
  await expectAccessible(page);
  await screenshot(page, "run-step");

  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save as a test" }).click();
  expect((await saved).suggestedFilename()).toBe("orders.test.json");
  expect(readFileSync(await (await saved).path(), "utf8")).toContain(LONG_ID);
});

test("a run's input goes to the editor", async ({ page, hawker }) => {
  await hawker.save(chain("echo"));
  await page.goto(`/#/runs/${await run(hawker, "echo", `{"input": {"id": ${LONG_ID}}}`)}`);
  await page.getByRole("button", { name: "Edit with this input" }).click();
  await expect(page).toHaveURL(/#\/flows\/echo$/);
  await expect(page.getByRole("main")).toContainText(LONG_ID);
});

test("a failed run leads to its node, and resumes without repeating a request", async ({ page, hawker }) => {
  const asked: unknown[] = [];
  let isDown = true;
  hawker.peer.answer = ({ url }, reply) => {
    asked.push(url);
    reply.writeHead(url === "/ship" && isDown ? 503 : 200).end();
  };
  const steps = ["charge", "ship"].map((id) => http(id, `${hawker.peer.url}/${id}`, { method: "POST" }));
  await hawker.save(chain("fulfil", steps, { name: "Fulfil an order" }));
  await page.goto(`/#/runs/${await run(hawker, "fulfil", { input: { order: 1042 } })}`);
  await expect(page.getByRole("alert")).toContainText("http_unavailable at ship");
  await expect(node(page, "ship")).toBeVisible();
  await expectAccessible(page);
  await screenshot(page, "run-failed");
  await page.getByRole("alert").getByRole("link", { name: "ship" }).click();
  await expect(page.getByRole("complementary", { name: "Step" })).toContainText("503");

  isDown = false;
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
  await expect(status(page)).toHaveText("Done");
  expect(asked).toEqual(["/charge", "/ship", "/ship"]);
});

test("a run is followed as it goes, cancelled, and sent again only on request", async ({ page, hawker }) => {
  const held: ServerResponse[] = [];
  hawker.peer.answer = (_, reply) => held.push(reply);
  const steps = ["first", "second"].map((id) => http(id, hawker.peer.url, { method: "POST", timeoutMs: 30_000 }));
  await hawker.save(chain("slow", steps));
  await page.goto(`/#/runs/${await start(hawker, "slow")}`);
  const listed = page.getByRole("region", { name: "Steps" }).getByRole("link");
  await expect(listed).toHaveText([/Done.*start/, /Running.*first/]);
  await expect.poll(() => held.length).toBe(1);
  held[0]?.end();
  await expect(listed).toHaveText([/Done.*start/, /Done.*first/, /Running.*second/]);
  await expect.poll(() => held.length).toBe(2);
  await screenshot(page, "run-running");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(status(page)).toHaveText("Cancelled");

  const confirm = page.getByRole("dialog").getByRole("button", { name: "Resume" });
  await page.getByRole("button", { name: "Resume" }).click();
  await confirm.click();
  await expect(page.getByRole("alert")).toContainText("outcome_unknown");
  expect(held).toHaveLength(2);

  hawker.peer.answer = (_, reply) => reply.end();
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByLabel("Also send again").check();
  await expectAccessible(page);
  await screenshot(page, "run-resume");
  await confirm.click();
  await expect(status(page)).toHaveText("Done");
});

test("a run is followed through a crash of the server", async ({ page, hawker }) => {
  hawker.peer.answer = () => {};
  await hawker.save(chain("patient", [http("ask", hawker.peer.url, { timeoutMs: 30_000 })]));
  await page.goto(`/#/runs/${await start(hawker, "patient")}`);
  await expect(node(page, "ask")).toBeVisible();
  await hawker.kill();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  hawker.peer.answer = (_, reply) => reply.end();
  await hawker.start();
  await expect(status(page)).toHaveText("Done");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("any item of a 10,000-item loop opens, down into its subflow", async ({ page, hawker }) => {
  await hawker.save(chain("double", [transform("twice", "in * 2")]));
  await hawker.save(chain("item", [{ id: "price", type: "subflow", params: { flowId: "double" } }]));
  await hawker.save(chain("batch", [loop("each", "item")]));
  const input = Array.from({ length: 10_000 }, (_, index) => (index === 7777 ? { note: MARKUP } : index));
  await page.goto(`/#/runs/${await run(hawker, "batch", { input })}/each`);
  const items = page.getByRole("region", { name: "Items" });
  await expect(items).toContainText("10,000 items");
  await expect(items.getByRole("listitem")).toHaveCount(10);
  await expect(node(page, "each")).toContainText("1 failed");
  await screenshot(page, "run-loop");

  await items.getByLabel("1 failed").check();
  await expect(items.getByRole("listitem")).toHaveText([/7777/]);
  await expectAccessible(page);
  await value(page, "Input").getByRole("button", { name: "Show the rest" }).click();
  expect(JSON.parse(await value(page, "Input").innerText())).toEqual(input);
  await items.getByRole("link").click();
  await expect(value(page, "Input")).toContainText(JSON.stringify(MARKUP));
  await expect(page.getByRole("alert")).toContainText("at price");
  await expectAccessible(page);
  await screenshot(page, "run-item");

  const trail = page.getByRole("navigation", { name: "Nested flows" });
  await trail.getByRole("link", { name: "batch" }).click();
  await items.getByLabel("Go to item").fill("9998");
  await page.keyboard.press("Enter");
  await node(page, "price").click();
  await expect(value(page, "Output")).toHaveText("19996");
  await trail.getByRole("button", { name: "Next item" }).click();
  await expect(value(page, "Output")).toHaveText("19998");
  await expect(trail.getByRole("button", { name: "Next item" })).toBeDisabled();
  await page.getByRole("link", { name: "Open the subflow's steps" }).click();
  await node(page, "twice").click();
  await expect(trail).toContainText("item 9999");
  await expect(value(page, "Output")).toHaveText("19998");
});

test("the list shows new runs, pages, and keeps its filter", async ({ page, hawker }) => {
  await hawker.launch(chain("picky", [transform("twice", "in * 2")]));
  await page.goto("/#/runs");
  await page.getByLabel("Agent").selectOption("picky");
  await expect(page.getByText("No run matches")).toBeVisible();
  for (let input = 0; input < 26; input++) await hawker.api("POST", "/api/agents/picky/run", { input });
  await hawker.send("POST", "/api/agents/picky/run", { input: {} });
  await hawker.api("POST", "/api/agents/picky/run", { input: 1, dryRun: true });
  const rows = page.getByRole("table", { name: "Runs" }).locator("tbody tr");
  await expect(rows.first()).toContainText("dry run");
  await expectAccessible(page);
  await screenshot(page, "runs");
  await page.getByRole("button", { name: "Next" }).click();
  await expect(rows).toHaveCount(3);

  await page.getByLabel("Status").selectOption("Failed");
  await expect(rows).toHaveText([/Failed/]);
  await rows.getByRole("link").click();
  await page.getByRole("link", { name: "All runs" }).click();
  await expect(rows).toHaveText([/Failed/]);
});
