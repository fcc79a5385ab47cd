// TanStack Form's `onChange` takes no promise, so the form waits for a compiled validator.

import { useForm } from "@tanstack/react-form";
import { compile } from "docschema";
import { Suspense, use, useState } from "react";
import { Field, mount } from "../shared/field.tsx";
import { blankOrder, FIELDS, type Order, type OrderFields, orderSchema } from "../shared/order.ts";

const compiled = compile<Order, OrderFields>(orderSchema, { form: true });

function OrderForm() {
  const order = use(compiled);
  const [placed, setPlaced] = useState<unknown>();
  const form = useForm({
    defaultValues: blankOrder,
    validators: { onChange: order },
    // TanStack Form submits the raw fields, so they are read once more here.
    onSubmit: ({ value }) => setPlaced(order.validate(value).value),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void form.handleSubmit();
      }}
    >
      {FIELDS.map(([name, label]) => (
        <form.Field key={name} name={name}>
          {({ state, handleChange }) => (
            <Field
              name={name}
              label={label}
              issue={state.meta.errors[0]?.message}
              value={state.value}
              onChange={(event) => handleChange(event.target.value)}
            />
          )}
        </form.Field>
      ))}
      <button>Order</button>
      <pre id="outcome">{JSON.stringify(placed)}</pre>
    </form>
  );
}

mount(
  <Suspense fallback="Loading…">
    <OrderForm />
  </Suspense>,
);
