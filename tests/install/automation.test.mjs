// The pre-commit hook under pre-commit itself, and the GitHub Action's scripts in a runner's environment.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { serveFolder } from "../support/static.mjs";
import { archive, machine, PEOPLE, person, root } from "./support.mjs";

const { version } = JSON.parse(readFileSync(join(root, "package.json")));

async function commit({ ok }, options) {
  await ok(["git", "add", "--all"], options);
  await ok(["git", "commit", "--message", "change"], options);
}

/** A repository with a project, not yet committed. `change` replaces keywords of the field `age`. */
async function project(context) {
  const it = machine(context);
  const store = ["--store", join(it.home, "people.db"), "--bucket", "people"];
  await it.ok(["tar", "-xzf", archive, "-C", it.bin]);
  await it.ok(["git", "init"]);
  it.write("../person.json", person({ type: "integer" }));
  it.write("../people.jsonl", PEOPLE);
  await it.ok(["docschema", "publish", "person", "../person.json", ...store]);
  await it.ok(["docschema", "import", "../people.jsonl", "--schema", "person", ...store]);
  await it.ok(["docschema", "init", ...store]);
  const file = readdirSync(it.folder, { recursive: true }).find((path) => basename(path) === "person.json");
  const schema = JSON.parse(readFileSync(join(it.folder, file)));
  return { ...it, file, change: (keywords) => it.write(file, { ...schema, ...person({ type: "integer", ...keywords }) }) };
}

test("the pre-commit hook refuses a breaking change, and a deleted schema", async (context) => {
  const it = await project(context);
  const hooks = { cwd: join(it.home, "hooks") };
  cpSync(join(root, ".pre-commit-hooks.yaml"), join(hooks.cwd, ".pre-commit-hooks.yaml"));
  await it.ok(["git", "init"], hooks);
  await commit(it, hooks);
  const rev = (await it.ok(["git", "rev-parse", "HEAD"], hooks)).trim();
  it.write(".pre-commit-config.yaml", { repos: [{ repo: hooks.cwd, rev, hooks: [{ id: "docschema-check" }] }] });
  await it.ok([process.env.PYTHON, "-m", "pre_commit", "install"]);
  await commit(it);
  it.change({ description: "In years" });
  await commit(it);

  for (const spoil of [() => it.change({ minimum: 18 }), () => rmSync(join(it.folder, it.file))]) {
    spoil();
    const { status, all } = await it.run(["git", "commit", "--all", "--message", "break"]);
    assert.equal(status, 1);
    assert.match(all, /docschema check\.+Failed[^]*exit code: 1\n[^]*person/);
  }
});

/** Runs one of the action's scripts, and also gives what it told the runner. */
async function step(it, script, inputs, cwd = it.folder) {
  const files = Object.fromEntries(["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map((name) => [name, join(it.home, name)]));
  for (const path of Object.values(files)) writeFileSync(path, "");
  const [, system, processor] = /-(\w+)-(\w+)\.tar/.exec(basename(archive));
  const runner = { RUNNER_OS: { linux: "Linux", macos: "macOS" }[system], RUNNER_ARCH: processor.toUpperCase(), RUNNER_TEMP: it.home };
  const env = { GITHUB_ACTIONS: "true", GITHUB_ACTION_PATH: root, ...runner, ...files, ...inputs };
  const ran = await it.run(["bash", join(root, "packaging/action", script)], { cwd, env });
  const [path, output, summary] = Object.values(files).map((file) => readFileSync(file, "utf8"));
  return { ...ran, path: path.trim(), output, summary };
}

test("the action installs its own release or a given archive, and nothing that is damaged", async (context) => {
  const it = machine(context);
  const [name, bytes, downloads] = [basename(archive), readFileSync(archive), "/owner/docschema/releases/download"];
  const sums = `${"0".repeat(64)}  docschema.tgz\n${createHash("sha256").update(bytes).digest("hex")}  ${name}\n`;
  const release = (tag, content) => ({ [`${downloads}/${tag}/${name}`]: content, [`${downloads}/${tag}/SHA256SUMS`]: sums });
  const site = await serveFolder(it.folder, { pages: { ...release(`v${version}`, bytes), ...release("v0.0.1", "damaged") } });
  context.after(site.stop);
  const defaults = { GITHUB_SERVER_URL: site.url, REPOSITORY: "owner/docschema", VERSION: "", ARCHIVE: "" };

  for (const inputs of [{}, { ARCHIVE: archive, REPOSITORY: "" }]) {
    const { status, all, path } = await step(it, "install.sh", { ...defaults, ...inputs });
    assert.equal(status, 0, all);
    assert.equal(await it.ok([join(path, "docschema"), "--version"]), `docschema ${version}\n`);
  }
  for (const [inputs, cause] of [
    [{ VERSION: "v0.0.1" }, /::error::.* checksum/],
    [{ VERSION: "0.0.2" }, /::error::cannot download .*v0\.0\.2/],
    [{ REPOSITORY: "" }, /::error::.* give the input `archive`/],
  ]) {
    const { status, all, path } = await step(it, "install.sh", { ...defaults, ...inputs });
    assert.deepEqual([status, path], [2, ""]);
    assert.match(all, cause);
  }
});

test("the action fetches the base commit into a shallow checkout, fails a break, and shows the plan", async (context) => {
  const it = await project(context);
  await commit(it);
  const base = (await it.ok(["git", "rev-parse", "HEAD"])).trim();
  async function pullRequest(branch, keywords) {
    await it.ok(["git", "switch", "--create", branch, "main"]);
    it.change(keywords);
    await commit(it);
    await it.ok(["git", "clone", "--depth=1", `file://${it.folder}`, join(it.home, branch)]);
    return (inputs) => step(it, "check.sh", { AGAINST: base, PLAN: "false", ...inputs }, join(it.home, branch));
  }

  const safe = await pullRequest("safe", { description: "In years" });
  for (const AGAINST of [base, "main", "origin/main"]) {
    const { status, all, summary } = await safe({ AGAINST });
    assert.deepEqual([status, summary], [0, ""], all);
  }
  assert.match((await safe({ AGAINST: "" })).out, /::notice::.* not compared/);
  for (const inputs of [{ AGAINST: "absent" }, { PLAN: "yes" }]) assert.equal((await safe(inputs)).status, 2);

  const breaking = await pullRequest("breaking", { minimum: 18 });
  assert.equal((await breaking()).status, 1);
  const { status, all, output, summary } = await breaking({ PLAN: "true" });
  assert.equal(status, 1, all);
  assert.match(summary, /person[^]*\b18\b/);
  assert.equal(readFileSync(/^plan=(.*)$/m.exec(output)[1], "utf8"), summary);
});
