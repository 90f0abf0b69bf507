import { request as forward } from "node:http";
import { expect, expectAccessible, screenshot, test } from "./support";
import { Peer } from "./support/hawker";

test.use({ signedIn: false });

test("a key signs in, and signing out lasts", async ({ page, hawker }) => {
  await page.goto("/#/settings");
  await page.getByLabel("Workspace key").fill("hawker-sk-wrong");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByRole("alert")).toContainText("wrong or revoked");
  await expectAccessible(page);
  await screenshot(page, "sign-in");

  await page.getByLabel("Workspace key").fill(hawker.adminKey);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Workspace key")).toBeVisible();
  await page.reload();
  await expect(page.getByLabel("Workspace key")).toBeVisible();
});

test("the studio works behind a proxy's path prefix", async ({ page, hawker }) => {
  const proxy = await new Peer().start();
  const outside: string[] = [];
  proxy.answer = (request, reply) => {
    const { url = "", method, headers } = request;
    if (!url.startsWith("/tools/hawker/")) outside.push(url);
    const onward = forward(hawker.url + url.replace("/tools/hawker", ""), { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward.on("error", () => reply.destroy()));
  };
  await page.goto(`${proxy.url}/tools/hawker/#/settings`);
  await page.getByLabel("Workspace key").fill(hawker.adminKey);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Workspace key")).toBeVisible();

  const nodes = [
    { id: "start", type: "input" },
    { id: "reply", type: "output" },
  ];
  await hawker.launch({ id: "echo", name: "Echo", nodes }, { public: true });
  await page.goto(`${proxy.url}/tools/hawker/a/echo`);
  await expect(page.getByRole("heading", { name: "Echo" })).toBeVisible();
  expect(outside).toEqual([]);
  proxy.stop();
});
