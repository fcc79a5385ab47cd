// Owns objects in the engine's memory, so that users never have to free one.
//
// Finalizers are not enough: they do not run inside a busy loop, and the collector does not feel
// the engine's memory. So only the newest objects are kept. An older one is freed, and made again
// if it is used again; having proved long-lived, it is then left to its finalizer.

import { heapBytes } from "#glue";
import { generation, revive } from "./engine.js";

const MIN_RECENT = 8;
const MAX_RECENT = 256;
const MAX_HEAP_BYTES = 16 << 20;

interface Freeable {
  free(): void;
}

interface Slot<T> {
  value: T | undefined;
  generation: number;
}

const recent: Slot<Freeable>[] = [];

/** Makes the object, and gives a function that fetches it. Call both under `guarded`. */
export function hold<T extends Freeable>(make: () => T): () => T {
  const slot: Slot<T> = { value: make(), generation };
  recent.push(slot);
  while (recent.length > (heapBytes() > MAX_HEAP_BYTES ? MIN_RECENT : MAX_RECENT)) {
    const [oldest] = recent.splice(0, 1) as [Slot<Freeable>];
    if (oldest.generation === generation) oldest.value?.free();
    oldest.value = undefined;
  }
  return () => {
    if (slot.value === undefined || slot.generation !== generation) {
      revive();
      slot.value = make();
      slot.generation = generation;
    }
    return slot.value;
  };
}
