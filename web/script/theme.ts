// Applies the chosen theme before the first paint, so that the page never flashes the other one.
try {
  const theme = localStorage.getItem("docschema:theme");
  if (theme) document.documentElement.dataset["theme"] = theme;
} catch {
  // Without storage, the system's theme applies.
}
