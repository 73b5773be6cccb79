/**
 * How many of the items are at or before `limit`.
 * @template T @param {T[]} items In the order of `placeOf`. @param {number} limit @param {(item: T) => number} placeOf
 */
export function countUpTo(items, limit, placeOf) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (placeOf(items[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {{seq: number}} item */
export const seqOf = (item) => item.seq;

/** @template {{seq: number}} T @param {T[]} items @param {number} seq @returns {T | undefined} */
export const lastUpTo = (items, seq) => items[countUpTo(items, seq, seqOf) - 1];

/** @template K, V @param {Map<K, V>} map @param {K} key @param {() => V} make @returns {V} */
export function remembered(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}
