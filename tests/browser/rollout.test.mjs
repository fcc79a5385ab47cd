// The view of a rollout counts the documents on each major version, from its start to its end.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PERSON, visit } from "./visit.mjs";

/** Three of the six departments have one. */
function renameFloor({ properties }) {
  properties.storey = properties.floor;
  delete properties.floor;
}

test(
  "a rollout is followed from the overview to its end",
  visit(async ({ page, api, button, inspect, publishElsewhere, see }) => {
    page.on("dialog", (question) => question.accept());
    const versions = page.getByRole("region", { name: "Versions" });
    const counts = (old, fresh) =>
      Promise.all([old, fresh].map((size, index) => see(new RegExp(`^${size}$`), versions.locator(".bar").nth(index))));
    const done = (title) => page.getByRole("listitem").filter({ hasText: title }).getByText("Done").waitFor();

    await page.goto(`${PERSON}/migration`);
    await see("opens a rollout");
    await see("300 (6 invalid)", versions);

    await publishElsewhere("hr-department", renameFloor, true);
    await page.goto("/buckets/demo");
    await page.getByRole("link", { name: "rollout open" }).click();
    await see("Rollout to version 2");
    await counts(6, 0);
    await see("Check the steps below");
    await button("Save the steps").click();
    await done("Say how a document changes");
    await see("3 documents left");
    assert.ok(await button("Retire version 1").isDisabled());
    await inspect("rollout-open");

    await button("Migrate 3 documents").click();
    await done("Migrate the documents");
    await counts(3, 3);
    await see("3 documents can go back");
    await inspect("rollout-migrated");
    await button("Roll back").click();
    await counts(6, 0);

    await button("Migrate 3 documents").click();
    await page.getByLabel("Also update the version tag").check();
    await button("Migrate 3 documents").click();
    await counts(0, 6);
    await button("Retire version 1").click();
    await see("Only the current major version is accepted");
    await see("retired", versions);
    await button("Roll back").waitFor({ state: "hidden" });
    assert.equal((await api("GET", "demo/docs/department-engineering")).storey, 1);
  }),
);
