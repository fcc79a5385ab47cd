// The form renders at once. The resolver waits for the compiler the first time it needs it.

import { standardSchemaResolver } from "@hookform/resolvers/standard-schema";
import { lazy } from "docschema";
import { useState } from "react";
import { useForm } from "react-hook-form";
import { Field, mount } from "../shared/field.tsx";
import { blankOrder, FIELDS, type Order, type OrderFields, orderSchema } from "../shared/order.ts";

const order = lazy<Order, OrderFields>(orderSchema, { form: true });

function OrderForm() {
  const [placed, setPlaced] = useState<Order>();
  const { register, handleSubmit, getFieldState, formState } = useForm({
    defaultValues: blankOrder,
    resolver: standardSchemaResolver(order),
  });
  return (
    <form onSubmit={handleSubmit((value) => setPlaced(value))}>
      {FIELDS.map(([name, label]) => (
        <Field
          key={name}
          label={label}
          issue={getFieldState(name, formState).error?.message}
          {...register(name)}
        />
      ))}
      <p id="form-issue" role="alert">{formState.errors["$form" as "name"]?.message}</p>
      <button>Order</button>
      <pre id="outcome">{JSON.stringify(placed)}</pre>
    </form>
  );
}

mount(<OrderForm />);
