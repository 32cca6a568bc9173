// Saved reports, whose layouts are those of plugins that the page has never heard of.
import { expect } from "@playwright/test";
import { sourceDirectory } from "./build.js";
import { fact, firstCells, section, test } from "./fixtures.js";

const flagsOf = (flags: string) => Object.fromEntries(flags.split(" ").map((flag) => [flag, true]));

const value = (key: string, unit: string, flags = "") => ({
  ...{ type: "value", path: [key], title: key, unit },
  ...flagsOf(flags),
});

const table = (key: string, flags: string, ...columns: object[]) => ({
  ...{ type: "table", path: [key], title: key, columns },
  ...flagsOf(flags),
});

const note = (text: string, flags = "") => ({ type: "note", text, ...flagsOf(flags) });

const shop = (...blocks: unknown[]) => ({ id: "shop", title: "Shop", blocks });

const saved = (data: object, layout: unknown) =>
  JSON.stringify({ report_version: 2, trust: { lost_events: 0 }, ...data, layout });

test("figures, parts, notes and lines are drawn as they are stated", async ({ page, box }) => {
  const data = { sent: 2048, refunds: 0, cooking: 3e6, serving: 1e6, extra: { wait_ns: 5000 } };
  const layout = [
    shop(
      note("  a quiet day"),
      note("nothing was sold", "if_named"),
      note("the till was off", "caveat"),
      value("sent", "bytes"),
      value("refunds", "count", "optional"),
      value("profit", "count", "unknown"),
      value("cooking", "ns", "part"),
      value("serving", "ns", "part"),
      { type: "line", text: "  a   b" },
    ),
    { ...shop(note("the other branch")), title: "Shop (second)", leads: true },
    { id: "empty", title: "Empty", blocks: [note("none", "if_named"), table("absent", "")] },
  ];
  await box.open(box.write("saved.json", saved(data, layout)));
  const links = page.getByRole("navigation").getByRole("link");
  await expect(links).toHaveText([
    "Trust",
    "Shop (second)",
    "Shop",
    "From plugins",
    "Text summary",
  ]);
  await expect(links.nth(2)).toHaveAttribute("href", "#shop-2");
  const drawn = section(page, "Shop");
  await expect(drawn.locator(".sentence")).toHaveText(["a quiet day"]);
  await expect(drawn.locator(".tiles dd")).toHaveText(["2.00 KiB", "unknown"]);
  await expect(drawn.locator(".legend li")).toHaveText([
    "cooking 3.00 ms, 75%",
    "serving 1.00 ms, 25%",
  ]);
  expect(await drawn.locator("pre").textContent()).toBe("  a   b");
  await expect(page.locator(".careful li")).toHaveText(["Shop: the till was off"]);
  await expect(section(page, "From plugins").locator("dl")).toHaveText("wait5.00 µs");
});

test("a table's columns go where their flags say", async ({ page, box }) => {
  const orders = Array.from({ length: 20 }, (_, n) => ({
    ...{ dish: `dish ${n}`, cook: "Ann", burnt: 0, cost: n === 0 ? 999 : n, guessed: n === 0 },
    ...{ price: n === 0 ? undefined : 5, oven: n, story: `all about ${n}` },
    ...{ items: [{ item: `herb${n}` }], waits: [{ low: 1000, high: 2000, guests: 3 }] },
  }));
  const columns = [
    value("dish", "text", "names"),
    value("cook", "text", "if_varied"),
    value("burnt", "count", "optional"),
    value("cost", "count", "weighs part"),
    value("price", "count", "unknown"),
    value("oven", "id", "detail"),
    value("guessed", "boolean", "simulated"),
    value("story", "text", "paragraph"),
    table("items", "", value("item", "text")),
    table("waits", "histogram", value("low", "ns"), value("high", "ns"), value("guests", "count")),
  ];
  const layout = [shop(table("orders", "ordered", ...columns))];
  await box.open(box.write("saved.json", saved({ orders, orders_left_out: 7 }, layout)));
  const drawn = section(page, "Shop");
  await expect(drawn.locator("th")).toHaveText(["dish", "cost", "price", "waits", "", ""]);
  await expect(drawn.getByRole("status")).toHaveText("the heaviest 12 of 20 rows in this page");
  await expect(firstCells(drawn).nth(1)).toHaveText("dish 9");
  await expect(drawn.locator("tbody tr").first()).toHaveText("dish 0999unknownsimulated");
  await expect(drawn).toContainText("Not in this page: 7 more rows");
  await drawn.getByRole("searchbox").fill("herb3");
  await drawn.getByRole("button", { name: "dish 3" }).click();
  await expect(fact(drawn, "oven")).toHaveText("3");
  await expect(drawn.locator("pre")).toHaveText("all about 3");
  await expect(drawn.getByRole("table", { name: "items" })).toContainText("herb3");
  await expect(drawn.getByRole("figure").getByRole("img")).toHaveAccessibleName(
    "1 µs to under 2 µs: 3",
  );
  await expect(section(page, "From plugins")).toHaveCount(0);
});

test("a tree of any unit is a flame graph, and a large matrix has blocks that open", async ({
  page,
  box,
}) => {
  const folders = [
    { folder: "src", size: 4096, files: 3, depth: 0 },
    { folder: "lib", size: 1024, files: 2, depth: 1, parent: 0 },
  ];
  const trips = Array.from({ length: 1000 }, (_, n) => ({
    home: n,
    work: (n + 1) % 1000,
    time: 1000,
  }));
  const blocks = [
    table(
      "folders",
      "tree",
      value("folder", "text", "names"),
      value("size", "bytes", "weighs"),
      value("files", "count"),
    ),
    table(
      "trips",
      "matrix",
      value("home", "id"),
      value("work", "id"),
      value("time", "ns", "weighs"),
    ),
  ];
  await box.open(box.write("saved.json", saved({ folders, trips }, [shop(...blocks)])));
  await page.getByRole("button", { name: "lib" }).click();
  await expect(page.locator(".readout").first()).toHaveText("lib1.00 KiB, 25% of all · files 2");
  const last = page.getByRole("button", { name: "home 992–999, work 992–999: time 7.00 µs" });
  await last.click();
  await expect(page.getByRole("button", { name: "home 998, work 999" })).toBeVisible();
  await page.locator(".matrix").getByRole("button", { name: "Show all" }).click();
  await expect(last).toBeVisible();
});

test("a layout that was edited badly loses only its bad parts", async ({ page, box }) => {
  const data = { sent: 7, rows: [1, null, { a: {} }, { a: "x", parent: 9 }], number: 3 };
  const odd = [null, 5, "text", [], {}, { type: "pie" }, { type: "value", path: 4, title: {} }];
  const flags = ["", "tree", "matrix", "histogram"];
  const tables = flags.flatMap((flag) => [
    table("rows", flag),
    table("number", flag, value("a", "ns")),
    table(
      "rows",
      flag,
      value("a", "furlong", "weighs part"),
      table("a", flag),
      ...(odd as object[]),
    ),
    { ...table("rows", flag), columns: "none" },
  ]);
  const layout = [
    ...odd,
    { blocks: 7 },
    shop(...odd, ...tables, { type: "findings", path: ["rows"] }, value("sent", "count")),
  ];
  await box.open(box.write("saved.json", saved(data, layout)));
  await expect(fact(section(page, "Shop"), "sent")).toHaveText("7");
  await expect(section(page, "Shop")).toContainText("unknown type 'pie'");
  await box.open(box.write("saved.json", saved(data, "none")));
  await expect(fact(section(page, "From plugins"), "sent")).toHaveText("7");
});

test("the saved reports of the first release open", async ({ page, box }) => {
  for (const [name, title] of [
    ["program", "Functions"],
    ["ranks", "MPI"],
    ["gaudi", "Device"],
  ]) {
    const input = `${sourceDirectory}/tests/released/1/reports/${name}.json`;
    await box.open(input);
    const { trust, functions } = box.json(input);
    await expect(fact(section(page, "Trust"), "calls")).toHaveText(
      trust.calls.toLocaleString("en-US"),
    );
    await expect(firstCells(section(page, "Functions")).first()).toHaveText(functions[0].name);
    await expect(section(page, title)).toBeVisible();
    await expect(section(page, "Timeline")).toHaveCount(0);
  }
});
