// Stands in for `import.meta.url` in a classic script, which can only learn it while it starts.

export const scriptUrl = (document.currentScript as HTMLScriptElement).src;
