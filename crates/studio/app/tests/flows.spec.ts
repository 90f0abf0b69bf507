import { readFileSync } from "node:fs";
import { join } from "node:path";
import { button, field, greeter, node } from "./editor/support";
import { expect, expectAccessible, MARKUP, screenshot, test } from "./support";
import { ROOT } from "./support/hawker";

test("the first screen offers the examples, and each opens without a problem", async ({ page, hawker }) => {
  const scripts: string[] = [];
  page.on("request", (request) => scripts.push(request.url()));
  await page.goto("/");
  await expect(page.getByText("No flows yet")).toBeVisible();
  const templates = page.getByRole("region", { name: "Templates" }).getByRole("button");
  await expect(templates.first()).toBeVisible();
  expect(scripts.filter((url) => /Editor/.test(url))).toEqual([]);
  await expectAccessible(page);
  await screenshot(page, "flows-empty");

  for (let index = await templates.count(); index-- > 0; ) {
    const checked = page.waitForResponse("**/api/check");
    await templates.nth(index).click();
    expect((await (await checked).json()).problems).toEqual([]);
    await page.getByRole("main").getByRole("link", { name: "Flows" }).click();
  }
  const { examples } = await hawker.api("GET", "/api/examples");
  await expect(page.getByRole("row")).toHaveCount(examples.length + 1);

  await hawker.api("POST", "/api/flows/quote/launch", {});
  await page.reload();
  await expect(page.getByRole("row", { name: /Quote an order/ })).toContainText("Live · v1");
  await expectAccessible(page);
  await screenshot(page, "flows");
});

test("a template never replaces a flow", async ({ page, hawker }) => {
  await hawker.save(greeter("quote"));
  await page.goto("/");
  await page.getByRole("button", { name: /^Quote an order/ }).click();
  await expect(page).toHaveURL(/flows\/quote-2$/);
  expect((await hawker.api("GET", "/api/flows/quote")).flow.name).toBe("Greeter");
});

test("a flow is duplicated and deleted, and its name stays text", async ({ page, hawker }) => {
  await hawker.save({ ...greeter("odd"), name: MARKUP });
  await page.goto("/");
  await button(page, "Duplicate odd").click();
  await expect(page.getByRole("link", { name: `${MARKUP} (copy)` })).toBeVisible();
  await button(page, "Delete odd").click();
  await button(page, "Delete").click();
  await expect(button(page, "Delete odd")).toBeHidden();

  await button(page, "New flow").click();
  await field(page, "Name").fill("Ödd 2");
  await button(page, "Create").click();
  await expect(page.getByRole("alert")).toContainText("already a flow with the id odd-2");
  await page.goto("/#/flows/odd");
  await expect(page.getByText("There is no flow odd")).toBeVisible();
});

test("YAML is imported, and a file that cannot be is named", async ({ page, hawker }) => {
  const text = readFileSync(join(ROOT, "examples/quote.yaml"), "utf8").replace("id: quote\n", "id: imported\n");
  const pick = (name: string, text: string): Promise<void> =>
    page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
  await page.goto("/");
  await pick("broken.json", '{"id": ');
  await expect(page.getByRole("alert")).toContainText("broken.json");
  await pick("list.yaml", "- 1");
  await expect(page.getByRole("alert")).toContainText("list.yaml is not a flow");
  await pick("quote.yaml", text);
  await expect(node(page, "discount")).toBeVisible();
  expect((await hawker.api("GET", "/api/flows/imported")).problems).toEqual([]);
  await page.goto("/#/flows");
  await expect(button(page, "New flow")).toBeVisible();
  await pick("quote.yaml", text);
  await expect(page.getByRole("alert")).toContainText("Already here, and left alone: imported");
});
