import { add, button, field, node } from "./editor/support";
import { expect, expectAccessible, screenshot, test } from "./support";

test("from nothing to a delivered webhook and its run", async ({ page, hawker }) => {
  const asked: (string | undefined)[] = [];
  const { promise: released, resolve: release } = deferred();
  hawker.peer.answer = async (request, reply) => {
    asked.push(request.url);
    await released;
    reply.setHeader("content-type", "application/json").end('{"name":"Ada"}');
  };

  await test.step("build a flow", async () => {
    await page.goto("/");
    await button(page, "New flow").click();
    await field(page, "Name").fill("Thank a customer");
    await button(page, "Create").click();
    await expect(page.getByText("What starts this flow?")).toBeVisible();
    await expectAccessible(page);
    await screenshot(page, "editor-empty");
    await page.getByRole("button", { name: /^webhook/ }).click();
    await add(page, "request");
    await field(page, "URL").fill(`${hawker.peer.url}/customers/{{in.customer}}`);
    await button(page, "Add Timeout (ms)").click();
    await field(page, "Timeout (ms)").fill("30000");
    await add(page, "transform");
    await field(page, "Expression").fill("'Thanks, ' + in.body.name + ', for order ' + trigger.order");
    await add(page, "output");
    await button(page, "Close node").click();
    await field(page, "Test input").fill('{"customer": "a/7", "order": 1042}');
  });

  await test.step("run it, and watch the nodes light up", async () => {
    await button(page, "Run").click();
    await expect(node(page, "webhook").getByRole("img", { name: "done" })).toBeVisible();
    await expect(node(page, "http").getByRole("img", { name: "running" })).toBeVisible();
    await screenshot(page, "editor-running");
    release();
    await expect(node(page, "transform").getByRole("img", { name: "error" })).toBeVisible();
    expect(asked).toEqual(["/customers/a%2F7"]);
  });

  await test.step("find the error and fix it", async () => {
    await button(page, "Show the node").click();
    await expect(page.getByRole("alert")).toContainText("Failed in the last run");
    await expect(page.getByLabel("Preview of Expression")).toContainText("number");
    await expectAccessible(page);
    await screenshot(page, "editor-failed");
    await field(page, "Expression").fill("'Thanks, ' + in.body.name + ', for order ' + string(trigger.order)");
    await expect(page.getByLabel("Preview of Expression")).toContainText('"Thanks, Ada, for order 1042"');
    await page.keyboard.press("ControlOrMeta+Enter");
    await button(page, "Show the result").click();
    await expect(page.getByRole("figure", { name: "Result" })).toHaveText('"Thanks, Ada, for order 1042"');
    await screenshot(page, "editor-done");
  });

  await test.step("launch it, and deliver a webhook", async () => {
    await button(page, "Launch").click();
    await page.getByRole("dialog").getByRole("button", { name: "Launch" }).click();
    const secret = await page.getByRole("figure", { name: "webhook secret" }).innerText();
    await button(page, "Done").click();
    const reply = await hawker.deliver("thank-a-customer", secret.trim(), { customer: "b", order: 77 });
    expect(reply.ok).toBe(true);
  });

  await test.step("open that run", async () => {
    const { runs } = await hawker.api("GET", "/api/runs?agent=thank-a-customer");
    expect(runs).toHaveLength(1);
    await page.getByRole("link", { name: "Runs" }).click();
    await page.locator(`a[href*="${runs[0].runId}"]`).click();
    await node(page, "transform").click();
    await expect(page.getByRole("figure", { name: "Output", exact: true })).toHaveText('"Thanks, Ada, for order 77"');
  });
});

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => undefined;
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
