import { expect } from "@playwright/test";
import { built } from "./build.js";
import { firstCells, section, test } from "./fixtures.js";

const leaky = (scenario: string) => [built("tests/fixtures/leaks/leaky"), scenario];

test("a leak opens to its stack, and libraries have their sums", async ({ page, box }) => {
  await box.open(box.record(leaky("planted"), ["-t", "leaks"]));
  const leaks = section(page, "Leaks");
  await expect(leaks).toContainText("5.01 MiB lost in 18 blocks");
  await leaks.getByRole("button", { name: "lose_plain_blocks" }).first().click();
  await expect(leaks.locator("pre")).toHaveText(/\n +lose_plain_blocks +leaky\.c:\d+\n +planted/);
  await expect(firstCells(leaks.getByRole("table", { name: "By library" }))).toHaveText([
    "leaky",
    "libleaky_module.so",
  ]);
  await expect(section(page, "Trust")).toContainText("0 events lost");
  await expect(section(page, "Findings")).toContainText("No advice on speed");
  await expect(section(page, "From plugins")).toHaveCount(0);
});

test("a second release shows both stacks", async ({ page, box }) => {
  await box.open(box.record(leaky("descriptors"), ["-t", "leaks"]));
  const leaks = section(page, "Leaks");
  await leaks.getByRole("button", { name: "descriptors" }).first().click();
  await expect(leaks.locator("pre")).toHaveText(
    /by close\n.*descriptors.*acquired by open\n.*descriptors/s,
  );
});

test("a filter finds a caller, and a stack of templates wraps", async ({ page, box }) => {
  await box.open(box.record([built("tests/fixtures/leaks/leaky_objects")], ["-t", "leaks"]));
  const table = section(page, "Leaks").locator(".table", { hasText: "Held at the peak, by stack" });
  await table.getByRole("searchbox").fill("_M_emplace_hint_unique");
  await table.locator(".opener").first().click();
  await expect(table.locator("pre")).toContainText("_M_emplace_hint_unique");
  for (const part of await table.locator(".scrolls, pre").all()) {
    expect(await part.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  }
});

test("a scan that could not decide does not count as no leak", async ({ page, box }) => {
  box.run([
    "sh",
    "-c",
    '"$0" run -o runs -t leaks -- "$@" || true',
    built("bin/shim_ctl"),
    ...leaky("killed"),
  ]);
  await box.open("runs");
  await expect(section(page, "Leaks")).toContainText("none found; 1 undetermined");
  await expect(section(page, "Trust")).toContainText(/Read with care.*killed by SIGKILL/);
});
