// The sample order that three of the examples ask for.

export const orderSchema = {
  type: "object",
  required: ["name", "quantity"],
  properties: {
    name: { type: "string", title: "Name", minLength: 2 },
    email: { type: "string", title: "Email", format: "email" },
    quantity: { type: "integer", title: "Quantity", minimum: 1 },
    gift: {
      type: "object",
      required: ["to"],
      properties: {
        to: { type: "string", title: "Gift for" },
        note: { type: "string", title: "Gift note" },
      },
    },
  },
};

export interface Order {
  name: string;
  email?: string;
  quantity: number;
  gift?: { to: string; note?: string };
}

/** What the inputs hold before they are read: text, and blank until it is typed. */
export const blankOrder = { name: "", email: "", quantity: "", gift: { to: "", note: "" } };
export type OrderFields = typeof blankOrder;

export const FIELDS = [
  ["name", "Name"],
  ["email", "Email"],
  ["quantity", "Quantity"],
  ["gift.to", "Gift for"],
  ["gift.note", "Gift note"],
] as const;
