// The report as a reader meets it. What the examples should show follows from their stories in examples/README.md.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { assertText, binary, clickPort, colouredPorts, example, folder, largeReport, launch, launchFirefox, reportOf, scratchPath, sluice, visit } from "./harness.js";

/** @import { Page } from "playwright-core" */

const browser = await launch();
const victimFlow = await reportOf("run", example("victim-flow"));

/**
 * @param {Page} page
 * @param {string} name
 */
function press(page, name) {
  return page.getByRole("button", { name, exact: true }).first().click();
}

describe("the report", () => {
  after(() => browser.close());

  test("the verdict and its cause come first", () => visit(browser, victimFlow, async (page) => {
    await assertText(page, "main > :first-child", /passed/i, /No packet was dropped/, /Pauses begin at leaf2:p1/, /sluice\.yaml:\d+/);
    assert.deepEqual(await colouredPorts(page), ["client:eth0", "leaf1:uplink", "writer1:eth0", "writer2:eth0", "writer3:eth0"]);
    await press(page, "Marks");
    assert.deepEqual(await colouredPorts(page), ["leaf1:uplink", "leaf2:p1"]);
    await press(page, "Drops");
    assert.deepEqual(await colouredPorts(page), []);
  }));

  test("a click gives a port's queue, pauses and settings, and a flow's path and rate", () => visit(browser, victimFlow, async (page) => {
    await clickPort(page, "leaf1:uplink");
    await assertText(page, "#inspector", /leaf1:uplink/, /Egress queue 3/, /ECN min\s+150 KB/, /XOFF/, /pause time/, /sluice\.yaml:\d+/);
    await page.locator("#inspector canvas").first().waitFor();
    await page.locator("#flows").getByRole("button", { name: "victim" }).click();
    assert.deepEqual(await page.locator("#inspector .path button").allInnerTexts(), ["client:eth0", "leaf1:uplink", "leaf2:p2", "server:eth0"]);
    assert.equal(await page.locator(".lane.picked").count(), 6);
    await page.locator("#inspector [aria-label^=Rate] canvas").waitFor();
  }));

  test("a victim is a link, and its rate never passes its link's", () => visit(browser, victimFlow, async (page) => {
    await assertText(page, "#inspector", /These cover the whole run, wherever the slider is/);
    await page.locator("#summary").getByRole("button", { name: "victim", exact: true }).click();
    const peak = /peak ([\d.]+) Gb/.exec(await page.locator("#inspector [aria-label^=Rate]").getAttribute("aria-label") ?? "");
    assert.ok(Number(peak?.[1]) > 30 && Number(peak?.[1]) < 107, peak?.[0]); // a point may hold one packet more than 64 KB
    await page.getByLabel("Search the flows").fill("victim");
    const [download] = await Promise.all([page.waitForEvent("download"), page.locator("#flows").getByText("Save CSV").click()]);
    assert.match(readFileSync(await download.path(), "utf8"), /^name,.*\n"victim",.*\n$/);
  }));

  test("a deadlock marks every port of its cycle", async () => visit(browser, await reportOf("run", example("deadlock")), async (page) => {
    const cycle = [...new Set((await page.locator("#summary .why").first().innerText()).split(" > "))].sort();
    assert.ok(cycle.length >= 3);
    assert.deepEqual((await page.locator(".lane.picked").evaluateAll((lanes) => lanes.map((lane) => lane.getAttribute("data-port")))).sort(), cycle);
    assert.equal(await page.locator(".badge", { hasText: "deadlock" }).count(), cycle.length);
  }));

  test("long names stay apart and within their boxes, and a size has one unit", async () => {
    const leaves = ["a", "b", "c", "d"].map((row) => `WAREHOUSE-WEST-HALL-ROW-${row}-MEMORY-LEAF-SWITCH-01`);
    const fabric = folder("names", {
      "sluice.yaml": JSON.stringify({
        devices: { "W*": { ecn: { min: "64KiB", max: "1MiB" } }, spine: {} },
        links: leaves.flatMap((leaf, i) => [[`h${i}`, `${leaf}:p1`], [`${leaf}:up`, `spine:p${i}`]].map((endpoints) => ({ endpoints, speed: "100G" }))),
      }),
      "scenarios/default.yaml": "flows: [{from: h1, to: h0, size: 1MB}, {from: h2, to: h0, size: 1MB}]",
    });
    await visit(browser, await reportOf("run", fabric), async (page) => {
      const boxes = await page.locator(".box").evaluateAll((all) => all.map((box) => ({
        label: box.querySelector("text")?.textContent, spare: Number(box.querySelector("rect")?.getBBox().width) - Number(box.querySelector("text")?.getBBox().width),
      })));
      assert.deepEqual(boxes.filter(({ spare }) => !(spare > 0)), []);
      assert.deepEqual(boxes.slice(4, 8).map(({ label }) => label), ["…a…", "…b…", "…c…", "…d…"]);
      await press(page, `${leaves[0]}:p1`);
      await assertText(page, "#inspector", /ECN min\s+64 KiB/, /ECN max\s+1 MiB/);
    });
  });

  test("Firefox draws it from a file", async (t) => {
    const firefox = await launchFirefox();
    t.after(() => firefox.close());
    await visit(firefox, victimFlow, async (page) => {
      await assertText(page, "#summary", /Pauses begin at leaf2:p1/);
      assert.equal((await colouredPorts(page)).length, 5);
      await page.locator("#flows").getByRole("button", { name: "victim" }).click();
      await page.locator("#inspector [aria-label^=Rate] canvas").waitFor();
    });
  });

  test("the slider shows a pause tree spreading, in the first millisecond or two of a whole second", async () =>
    visit(browser, await reportOf("run", example("storm")), async (page) => {
      await page.getByRole("slider").focus();
      await page.keyboard.press("End");
      await page.keyboard.press("Home");
      const stages = [""];
      for (let step = 0; step < 8; step++) {
        const paused = (await colouredPorts(page)).join(" ");
        if (paused !== stages.at(-1)) stages.push(paused);
        await page.keyboard.press("ArrowRight");
      }
      assert.deepEqual(stages, ["", "leaf1:Ethernet8", "leaf1:Ethernet8 sender:eth0"]);
      const shown = await page.locator("output").innerText();
      await press(page, "Play");
      await page.waitForFunction((old) => document.querySelector("output")?.innerText !== old, shown);
    }));

  test("the keyboard alone reaches a port", () => visit(browser, victimFlow, async (page) => {
    const focused = () => page.evaluate(() => document.activeElement?.getAttribute("aria-label") ?? document.activeElement?.textContent ?? "");
    /** @param {RegExp} name */
    const tabTo = async (name) => {
      for (let stops = 0; !name.test(await focused()); stops++) {
        assert.ok(stops < 20, `Tab does not reach ${name}`);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo(/^leaf2\. Pause time/);
    for (const key of ["ArrowLeft", "ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await assertText(page, "#inspector h3", /^leaf1$/);
    await tabTo(/^uplink$/);
    await page.keyboard.press("Enter");
    await assertText(page, "#inspector h3", /^leaf1:uplink$/);
    await page.keyboard.press("Escape");
    await assertText(page, "#inspector h3", /Worst ports/);
  }));

  test("it follows the system's theme, switches, and fits a phone", () => visit(browser, victimFlow, async (page) => {
    const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)?.[0]));
    assert.ok(await brightness() < 50);
    await press(page, "Light theme");
    assert.ok(await brightness() > 200);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }, { colorScheme: "dark", viewport: { width: 380, height: 800 } }));

  test("names stay text, on the page and in its CSV", async () => {
    const names = ["</script><img src=x onerror=alert(1)>", '=HYPERLINK("x"),1', "{{script}} <!-- &amp; __proto__"];
    const fabric = folder("<b>lab", {
      "sluice.yaml": 'version: 1\ndevices: {"<i>sw": {}}\nlinks:\n' +
        '  - {endpoints: ["<u>a:eth0", "<i>sw:<s>1"], speed: 100G} # <img src=x>\n  - {endpoints: ["@b:eth0", "<i>sw:p2"], speed: 100G}\n',
      "scenarios/default.yaml": JSON.stringify({ flows: names.map((name) => ({ name, from: "<u>a", to: "@b", size: "100KB" })) }),
    });
    const path = await reportOf("run", fabric, "--flows-csv", scratchPath("flows.csv"), "--ports-csv", scratchPath("ports.csv"));
    await visit(browser, path, async (page) => {
      assert.deepEqual((await page.locator("#flows td:first-child").allInnerTexts()).sort(), [...names].sort());
      await press(page, names[0]);
      await press(page, "<u>a:eth0");
      await assertText(page, "#inspector", /<i>sw:<s>1/);
      assert.match(await page.title(), /<b>lab/);
      assert.equal(await page.locator("img, u, s").count(), 0);
      for (const table of ["flows", "ports"]) {
        const [download] = await Promise.all([page.waitForEvent("download"), page.locator(`#${table}`).getByText("Save CSV").click()]);
        assert.equal(readFileSync(await download.path(), "utf8"), readFileSync(scratchPath(`${table}.csv`), "utf8"));
      }
    });
  });

  test("InfiniBand has lanes and credits, and a collective its bandwidth", async () =>
    visit(browser, await reportOf("run", example("roce-or-infiniband/infiniband")), async (page) => {
      await assertText(page, "main", /Credit wait/, /Egress lane 0/, /Credits run out/, /GB\/s busbw/, /median .* p99/);
      await page.locator("[aria-label^='Completion time'] canvas").waitFor();
    }));

  test("a check gives each finding with its line and its fix", async () =>
    visit(browser, await reportOf("check", example("long-cable")), async (page) => {
      await assertText(page, "#summary", /not lossless/i, /headroom/);
      await assertText(page, ".finding.bad", /west\.sh:\d+\s+nv set qos roce/, /cable-length 10000/);
      assert.equal(await page.locator(".map .lane.bad").count(), 2);
    }));

  test("a lone switch without cables still has a page", async () =>
    visit(browser, await reportOf("check", folder("lone", { "sw.cfg": "sysname sw\ninterface HundredGigE1/0/1\n shutdown\n" })), async (page) => {
      await assertText(page, "main", /not lossless/i, /0 hosts · 1 switch · 0 links/);
    }));

  test("a diff gives before and after", async () => {
    const changed = scratchPath("changed");
    cpSync(example("long-cable"), changed, { recursive: true });
    appendFileSync(join(changed, "configs/west.sh"), "nv set interface swp32 link mtu 1500\n");
    await visit(browser, await reportOf("diff", example("long-cable"), changed, "--scenario", "headroom"), async (page) => {
      await assertText(page, "#summary", /failed/i, /mtu-short/);
      await assertText(page, "del", /9216/);
      await assertText(page, "ins", /1500/);
      await assertText(page, "main", /Scenario headroom\s+Result\s+Before\s+After/);
      await press(page, "Changed");
      assert.deepEqual(await colouredPorts(page), ["west:swp32"]);
    });
  });

  test("a diff leads with lost cables, and marks the leaf that they cut off", async () => {
    const [whole, cut] = [scratchPath("cabled"), scratchPath("cut")];
    await sluice("init", "leaf-spine", whole);
    cpSync(whole, cut, { recursive: true });
    const cables = join(cut, "topology.dot");
    writeFileSync(cables, readFileSync(cables, "utf8").replaceAll(/^.*leaf02.*spine.*$/gm, ""));
    await visit(browser, await reportOf("diff", whole, cut), async (page) => {
      await assertText(page, "#summary", /leaf02/, /gpu\[03-04\]/);
      await assertText(page, "main", /leaf02:swp3[^]*ingress-pools/, /worse/);
      assert.doesNotMatch(await page.locator("main").innerText(), /no longer holds \(\)|leaf01\/startup/);
    });
  });

  test("a training job has a timeline of its iteration", async () =>
    visit(browser, await reportOf("run", example("training")), async (page) => {
      await assertText(page, ".iteration .kinds", /forward/, /backward/);
      const spans = await page.locator(".iteration rect").evaluateAll((rects) => rects.map((rect) => [Number(rect.getAttribute("x")), Number(rect.getAttribute("width"))]));
      assert.ok(spans.length > 1 && spans.every(([x, width]) => x >= 0 && width > 0 && x + width < 1000.001));
    }));

  test("1,024 hosts are grouped by pod and rack, in under 10 MB", async () => {
    const path = await largeReport("workloads: [{kind: permutation, size: 512KB}]");
    assert.ok(statSync(path).size < 10e6);
    await visit(browser, path, async (page) => {
      assert.equal(await page.locator(".pod").count(), 16);
      assert.equal(await page.locator(".cell").count(), 1024 + 128 + 128 + 64);
      await press(page, "Clear the selection");
      await press(page, "Load");
      await assertText(page, "#inspector", /Only the first 256 of [\d,]+ are listed/);
      await page.getByRole("button", { name: /^64 hosts, gpu0001 to gpu0064/ }).click();
      assert.equal(await page.getByRole("button", { name: /^8 hosts/ }).count(), 8);
      assert.equal(await page.getByRole("button", { name: /^spine\d+\./ }).count(), 8);
      await page.keyboard.press("Escape");
      assert.equal(await page.locator(".pod").count(), 16);
    });
  });

  test("a live twin's page moves on by itself, keeps the reader's place, and says when it stands still", async (t) => {
    const twin = spawn(binary, ["serve", example("incast"), "--state", scratchPath("state"), "--cpu", "0.1"], { stdio: ["ignore", "ignore", "pipe"] });
    t.after(() => twin.kill("SIGCONT") && twin.kill("SIGINT") && once(twin, "exit"));
    await new Promise((ready, fail) => {
      twin.stderr.on("data", (text) => String(text).includes("ready:") && ready(null));
      twin.on("exit", () => fail(new Error("the twin has stopped")));
    });
    const { web, username, password } = JSON.parse(readFileSync(scratchPath("state/endpoints.json"), "utf8"));
    await visit(browser, web, async (page) => {
      await page.waitForFunction(() => Number(document.querySelector("input")?.max) > 2);
      await page.locator(`.lane[data-port="storage:eth0"]`).dispatchEvent("click"); // the map moves as causes appear above it
      await page.setViewportSize({ width: 420, height: 900 });
      const refreshed = async () => page.waitForFunction((old) => document.querySelector("h1")?.innerText !== old, await page.locator("h1").innerText());
      await page.getByLabel("Search the ports").fill("eh0");
      for (const key of ["ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
      await page.locator("#ports .scrolls").evaluate((table) => (table.scrollLeft = 40));
      await refreshed();
      assert.equal(await page.locator("#ports .scrolls").evaluate((table) => table.scrollLeft), 40);
      await page.keyboard.type("t");
      assert.equal(await page.getByLabel("Search the ports").inputValue(), "eth0");
      await page.locator("#inspector .plot").first().hover();
      await refreshed();
      await page.locator("#inspector figcaption", { hasText: / at \d/ }).waitFor();

      const standing = (/** @type {RegExp} */ hasText) => page.locator(".outcome", { hasText }).waitFor();
      twin.kill("SIGSTOP");
      await standing(/^Stale/);
      twin.kill("SIGCONT");
      await standing(/^Live/);
      await assertText(page, "#inspector h3", /^storage:eth0$/);
      await page.getByRole("slider").press("Home");
      assert.equal(await page.getByRole("button", { name: "Follow live" }).getAttribute("aria-pressed"), "false");
      await standing(/^Paused/);
    }, { ignoreHTTPSErrors: true, httpCredentials: { username, password } });
  });
});
