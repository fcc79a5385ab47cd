"use client";
import { useEffect, useState } from "react";
import { probe } from "../../probe.mjs";

export default function Page() {
  const [text, setText] = useState("");
  useEffect(() => void probe().then(setText), []);
  return <output>{text}</output>;
}
