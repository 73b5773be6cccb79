// What the page uses of jsdiff.
declare module "diff" {
  export function diffArrays<T>(
    before: T[],
    after: T[],
    options: { comparator(a: T, b: T): boolean },
  ): { value: T[]; added?: boolean; removed?: boolean }[];
}
