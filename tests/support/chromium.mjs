// Starts the browser that `cargo xtask` found, or the one named by CHROMIUM.
import { chromium } from "playwright-core";

export function launchChromium() {
  const executablePath = process.env.CHROMIUM;
  if (!executablePath) throw new Error("run this through `cargo xtask`, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A page in a fresh profile, and the list to which its console errors and exceptions are added. */
export async function openPage(browser, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(message.text());
  });
  return { page, errors };
}
