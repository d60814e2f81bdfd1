// Each name says how the test must end.
import { CommandFailed, run, test, testWith } from "orchestrator-client/vitest";
import { expect } from "vitest";

test.for([1, 2])("passes on a new installation %i", async (_, { preview, engine }) => {
  expect((await preview.storage()).storage.local).toEqual({});
  await preview.open("popup");
  expect(await preview.click("#add")).toMatchObject({ clicked: 1 });
  await preview.expectText("#out", "1", { exact: true });
  await preview.expectStorage("kept", { count: 1, text: "1" }, { area: "local" });
  await preview.expectStorage("kept.text", "1");
  await preview.expectStorage("kept.text", 1, { absent: true });
  await preview.expectStorage("other", undefined, { absent: true });
  const { result } = await preview.eval("navigator.userAgent.includes('Firefox')");
  expect([result, preview.engine]).toEqual([engine === "firefox", engine]);
});

test("fails with the extension's error", async ({ preview }) => {
  await preview.open("popup");
  await preview.click("#break");
});

const inChromium = (engine: string, skip: () => void) => engine === "chromium" || skip();

test("passes once it has read the error", async ({ preview, engine, skip }) => {
  inChromium(engine, skip);
  await preview.open("popup");
  await preview.click("#break");
  await preview.wait(1);
  expect((await preview.errors()).errors[0].message).toContain("broken on purpose");
  const failure = await preview.click("#absent").catch((error) => error);
  expect([failure instanceof CommandFailed, failure.code]).toEqual([true, "no-match"]);
});

test("fails at its own line", async ({ preview }) => {
  await preview.open("popup");
  await preview.expectText("#out", "never", { timeout: 0 }); // This line.
});

const onSavedPage = testWith({ page: "saved.html" }).extend({ mine: 1 });

onSavedPage.concurrent.for(["a", "b"])("passes beside another test %s", async (name, { preview, engine, skip }) => {
  inChromium(engine, skip);
  await preview.expectText("A saved page");
  await preview.eval(`chrome.storage.local.set({ ${name}: 1 })`, { realm: "background" });
  expect((await preview.storage("local")).storage.local).toEqual({ [name]: 1 });
});

test("fails for a missing await", async ({ preview, engine, skip }) => {
  inChromium(engine, skip);
  preview.text().catch(() => {});
});

test("passes with a command of the workspace", async () => {
  const { counts, exit_code } = await run("lint", { path: "extension" });
  expect([counts.error, exit_code]).toEqual([0, 0]);
  await expect(run("lint", { path: "absent" })).rejects.toThrow("no-such-path");
});

test.skip("is never run, and only has its types checked", async ({ preview }) => {
  const number: number = (await preview.tab("list")).tabs[0].number;
  const verdict: "PASS" | "FAIL" | "UNJUDGED" = (await run("verify")).extensions[0].engines.firefox.verdict;
  await preview.screenshot("a.png", { fullPage: true });
  await preview.press(["g", `${number}${verdict}`]);
  // @ts-expect-error
  await preview.type("#name");
  // @ts-expect-error
  await preview.click("a", { doubled: true });
  // @ts-expect-error
  await preview.expectCount("li", "3");
  // @ts-expect-error
  (await preview.text()).nodes;
  // @ts-expect-error
  await run("publish");
  // @ts-expect-error
  await run("verify", { engine: "safari" });
});
