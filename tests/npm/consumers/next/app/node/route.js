import { probe } from "../../../probe.mjs";

export const runtime = "nodejs";
export const dynamic = "force-dynamic";
export const GET = async () => new Response(await probe());
