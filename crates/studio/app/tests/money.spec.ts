import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, expectAccessible, type Hawker, screenshot, test } from "./support";
import { chain, http } from "./support/flows";
import { Peer } from "./support/hawker";

const hex = (bytes: number): string => `0x${randomBytes(bytes).toString("hex")}`;

// It says yes to every payment. Real settlement is tested on a chain, in crates/hawker/tests.
const facilitator = new Peer();
facilitator.answer = ({ url }, reply) =>
  reply.end(JSON.stringify(url === "/verify" ? { isValid: true } : { success: true, transaction: hex(32) }));
test.afterAll(() => facilitator.stop());
test.use({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  settings: async ({}, use) => use({ HAWKER_FACILITATOR_URL: facilitator.url || (await facilitator.start()).url }),
});

async function buy(hawker: Hawker, slug: string): Promise<void> {
  const [accepted] = (await hawker.api("GET", `/api/agents/${slug}/.well-known/x402`)).accepts;
  const validBefore = String(Math.floor(Date.now() / 1000) + 3600);
  const terms = { to: accepted.payTo, value: accepted.amount, validAfter: "0", validBefore };
  const payload = { signature: hex(65), authorization: { from: hex(20), nonce: hex(32), ...terms } };
  const payment = btoa(JSON.stringify({ x402Version: 2, accepted, payload }));
  await hawker.api("POST", `/api/agents/${slug}/run`, {}, { "payment-signature": payment });
}

test("with no payments, the screen says what will count", async ({ page }) => {
  await page.goto("/#/money");
  await expect(page.getByText("No payments in these days")).toBeVisible();
  await expect(page.getByRole("region", { name: "Spent today" })).toContainText("of a budget of 100.00 USDC");
  await expectAccessible(page);
  await screenshot(page, "money-empty");
});

test("sales and costs add up by day and by agent, and lead to their runs", async ({ page, hawker }) => {
  const costing = (id: string, costUsdc: number) => chain(id, [http("ask", hawker.peer.url, { costUsdc })]);
  await hawker.launch(costing("translate", 0.03), { priceUsdc: 0.1, payoutAddress: hex(20), dailyBudgetUsdc: 1 });
  await hawker.launch(costing("digest", 0.07));
  for (let sale = 0; sale < 3; sale++) await buy(hawker, "translate");
  await hawker.api("POST", "/api/agents/digest/run", {});

  await page.goto("/#/money");
  const figure = (name: string) => page.getByRole("region", { name, exact: true });
  await expect(figure("Earned")).toContainText("0.30 USDC");
  await expect(figure("Spent")).toContainText("0.16 USDC");
  await expect(figure("Margin")).toContainText("0.14 USDC");
  await expect(page.getByLabel("Earned, spent and margin by day")).toContainText(
    "earned 0.30 USDC, spent 0.16 USDC, margin 0.14 USDC",
  );
  const agents = page.getByRole("table", { name: "By agent" }).locator("tbody tr");
  await expect(agents).toHaveText([/translate.*0\.21 USDC$/, /digest.*-0\.07 USDC$/]);
  const sales = page.getByRole("table", { name: "Ledger" }).locator("tbody tr");
  await expect(sales).toHaveText(Array(3).fill(/translate.*Sale to.*paid.*0\.10 USDC/));
  await expectAccessible(page);
  await screenshot(page, "money");

  await page.getByRole("combobox", { name: "Agent" }).selectOption("translate");
  await expect(figure("Spent today")).toContainText(/0\.09 USDC.*of a budget of 1\.00 USDC/);
  const saved = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export CSV" }).click();
  expect(readFileSync(await (await saved).path(), "utf8").match(/translate/g)).toHaveLength(3);
  await sales.first().getByRole("link").click();
  await expect(page.getByRole("link", { name: "translate v1" })).toBeVisible();
});
