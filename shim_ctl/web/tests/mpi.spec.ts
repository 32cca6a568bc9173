import { existsSync } from "node:fs";
import { expect } from "@playwright/test";
import { built } from "./build.js";
import { fact, firstCells, section, test } from "./fixtures.js";

const MPIRUN =
  "mpirun.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_TLS self,posix";

test("a job has its ranks, and a matrix of who sent to whom", async ({ page, box }) => {
  const stencil = built("examples/mpi/stencil_mpich");
  test.skip(!existsSync(stencil) || !existsSync("/usr/bin/mpirun.mpich"), "needs MPICH");
  await box.open(box.record([...MPIRUN.split(" "), "-np", "3", stencil]));
  const mpi = section(page, "MPI");
  await expect(fact(mpi, "ranks")).toHaveText("3");
  const ranks = mpi.getByRole("table", { name: "Ranks", exact: true });
  await expect(firstCells(ranks)).toHaveText(["0", "1", "2"]);
  const matrix = mpi.getByRole("table", { name: "point to point, as a matrix" });
  await expect(matrix.getByRole("row").nth(2).getByRole("cell")).toHaveText([
    "320 KiB",
    "",
    "320 KiB",
  ]);
  await matrix.getByRole("button").first().press("ArrowRight");
  await expect(mpi.locator(".readout")).toHaveText("from 1, to 0: bytes 320 KiB, messages 40");
  await expect(mpi).toContainText("point-to-point only");
  await expect(page).toHaveTitle(/^stencil_mpich/);
});
