// Starts the Firefox that `cargo xtask` found, or the one named by FIREFOX.
import { firefox } from "playwright-core";

/**
 * The channel makes Playwright speak WebDriver BiDi, which an ordinary Firefox understands. From 1.65 on Playwright
 * sends a command that Firefox ESR 153 lacks, so package.json keeps it at 1.64.
 */
export function launchFirefox() {
  const executablePath = process.env.FIREFOX;
  if (!executablePath) throw new Error("set FIREFOX to the browser's path");
  return firefox.launch({ channel: "moz-firefox", executablePath });
}
