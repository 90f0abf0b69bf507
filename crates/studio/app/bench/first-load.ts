// The bytes that cross the wire when a browser with an empty cache opens a screen, replies of the API included.

import { expect, test } from "../tests/support";
import { chain, transform } from "../tests/support/flows";

const MOST_KB = 500;
const SCREENS = { "the first screen": "/", "the editor": "/#/flows/double", "a run": "/#/runs/RUN" };

for (const [screen, address] of Object.entries(SCREENS)) {
  test(`the first load of ${screen}`, async ({ page, hawker }) => {
    await hawker.save(chain("double", [transform("twice", "in * 2")]));
    const { runId } = await hawker.api("POST", "/api/flows/double/run", { input: 21 });
    const sizes: Promise<number>[] = [];
    page.on("requestfinished", (request) =>
      sizes.push(request.sizes().then((size) => size.responseHeadersSize + size.responseBodySize)),
    );
    await page.goto(address.replace("RUN", runId), { waitUntil: "networkidle" });
    await expect(page.getByRole("main")).toContainText("double");
    const kilobytes = (await Promise.all(sizes)).reduce((sum, size) => sum + size) / 1000;
    console.log(`First load of ${screen}: ${kilobytes.toFixed(0)} KB in ${sizes.length} requests`);
    expect(kilobytes).toBeLessThan(MOST_KB);
  });
}
