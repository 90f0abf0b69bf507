// JSON in which a long whole number keeps every digit.

/** A whole number that a double would round. `JSON.stringify` writes it as it was read. */
export type LongNumber = { readonly rawJSON: string };
export type Json = null | boolean | number | string | LongNumber | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

declare global {
  interface JSON {
    rawJSON(text: string): LongNumber;
    isRawJSON(value: unknown): value is LongNumber;
  }
}

export function parseJson<T = Json>(text: string): T {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context?.source ? JSON.rawJSON(context.source) : value;
  });
}

export function prettyJson(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}
