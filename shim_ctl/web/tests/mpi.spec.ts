import { existsSync } from "node:fs";
import { expect } from "@playwright/test";
import { built } from "./build.js";
import { fact, firstCells, section, slice, test, trace } from "./fixtures.js";

const MPIRUN =
  "mpirun.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_TLS self,posix";

test("a job has its ranks, and a matrix of who sent to whom", async ({ page, box }) => {
  const stencil = built("examples/mpi/stencil_mpich");
  test.skip(!existsSync(stencil) || !existsSync("/usr/bin/mpirun.mpich"), "needs MPICH");
  await box.open(box.record([...MPIRUN.split(" "), "-np", "3", stencil]));
  const mpi = section(page, "MPI");
  await expect(fact(mpi, "Ranks")).toHaveText("3");
  const ranks = mpi.getByRole("table", { name: "ranks", exact: true });
  await expect(firstCells(ranks)).toHaveText(["0", "1", "2"]);
  const matrix = mpi.getByRole("table", { name: "Bytes sent between ranks" });
  await expect(matrix.getByRole("row").nth(2).getByRole("cell")).toHaveText([
    "320 KiB",
    "",
    "320 KiB",
  ]);
  await matrix.getByRole("button").first().press("ArrowRight");
  await expect(mpi.locator(".readout")).toHaveText("From rank 1 to rank 0: 320 KiB in 40 messages");
});

test("a matrix of many ranks is drawn in blocks that open", async ({ page, box }) => {
  await box.open(box.write("trace.json", trace([slice("f", 0, 1)])));
  // No one machine runs so many, so the page's own module is given a ring of them.
  await page.evaluate(async (module) => {
    const pairs = Array.from({ length: 1000 }, (_, from) => ({
      from,
      to: (from + 1) % 1000,
      bytes: 1024,
      messages: 1,
    }));
    document.querySelector("main")?.prepend((await import(module)).matrix(pairs, 1000));
  }, "report/matrix.js");
  const last = "From ranks 992–999 to ranks 992–999: 7.00 KiB in 7 messages";
  await page.getByRole("button", { name: last }).click();
  await expect(page.getByRole("button", { name: "From rank 998 to rank 999" })).toBeVisible();
  await page.getByRole("button", { name: "Show all ranks" }).click();
  await expect(page.getByRole("button", { name: last })).toBeVisible();
});
