// Generated properties, for schemas of any size.
const SHAPES = [
  { type: "string", maxLength: 80 },
  { type: "integer", minimum: 0 },
  { enum: ["low", "medium", "high"] },
  { type: "array", items: { type: "string" } },
  { type: "string", format: "date" },
];

export function fields(length, shift = 0) {
  const field = (_, n) => [`field${n}`, { description: `Field ${n}`, ...SHAPES[(n + shift) % SHAPES.length] }];
  return Object.fromEntries(Array.from({ length }, field));
}
