// The schema was compiled when the page was built, so there is nothing to await or to fetch.

import signup from "./generated/signup.js";

const checked = signup.refine((value) => value.password === value.again, {
  path: "again",
  message: "The passwords must match",
});

const form = document.querySelector("form") as HTMLFormElement;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const result = checked.validate(new FormData(form));
  const outcome = document.querySelector("#outcome") as HTMLElement;
  outcome.textContent = result.valid ? JSON.stringify(result.value) : result.issues.map((issue) => issue.message).join("\n");
});
