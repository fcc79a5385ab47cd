globalThis.url = "http://127.0.0.1:8080/api/buckets/default";
globalThis.person = { docSchema: "person", docSchemaVersion: "1.0.0", surname: "Sample" };
