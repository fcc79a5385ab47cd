const schema = { required: ["name"] };
Object.assign(globalThis, { schema, value: { name: "Sample" }, save: assert.ok, show: assert.fail, key: "person-001" });
Object.assign(globalThis, { previous: schema, next: { required: ["name", "email"] } });
