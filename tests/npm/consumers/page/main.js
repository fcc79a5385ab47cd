import { probe } from "../probe.mjs";

probe().then((text) => (document.querySelector("output").textContent = text));
