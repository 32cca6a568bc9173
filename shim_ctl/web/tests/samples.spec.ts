import { expect } from "@playwright/test";
import { built } from "./build.js";
import { firstCells, section, test } from "./fixtures.js";

test("samples make tables of hotspots and a flame graph", async ({ page, box }) => {
  const runs = box.record([built("tests/fixtures/burner"), "split", "600"], ["-t", "hotspots"]);
  await box.open(runs);
  const hotspots = section(page, "Hotspots");
  const rate = Math.round(box.json(runs).samples.rate_hz);
  await expect(hotspots).toContainText(`sampled at ${rate} Hz`);
  const functions = hotspots.getByRole("table", { name: "By function" });
  await expect(firstCells(functions).first()).toHaveText("seventy");
  const lines = hotspots.getByRole("table", { name: "By line" });
  await expect(firstCells(lines).first()).toHaveText(/^burner\.c:\d+$/);

  const flame = hotspots.getByRole("group", { name: "CPU flame graph" });
  await flame.getByRole("button", { name: "seventy" }).click();
  await expect(hotspots.locator(".readout")).toContainText(/seventy.*% of all · burner · self /);

  await expect(section(page, "Trust")).toContainText("No event was lost");
  // On a busy machine the thread also waits for a CPU.
  await expect(page.getByRole("heading", { name: /(?<!waiting )flame graph/i })).toHaveCount(1);
  await expect(section(page, "From plugins")).toHaveCount(0);
});
