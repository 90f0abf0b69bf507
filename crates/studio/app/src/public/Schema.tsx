import type { ReactNode } from "react";
import { isObject, type Json } from "../json";
import { Card } from "../ui/layout";
import { Badge, JsonView } from "../ui/values";

/** The fields of an object's schema in words, and the whole schema for those who want it. */
export function Schema({ title, schema }: { title: string; schema: Json }): ReactNode {
  const { properties, required } = isObject(schema) ? schema : {};
  const fields = isObject(properties) ? Object.entries(properties) : [];
  return (
    <Card title={title}>
      {fields.map(([name, field]) => {
        const { type, description } = isObject(field) ? field : {};
        return (
          <div key={name} className="schema-field">
            <div className="row">
              <code>{name}</code>
              <span className="muted">{[type ?? "any"].flat().join(" or ")}</span>
              {Array.isArray(required) && required.includes(name) && <Badge>required</Badge>}
            </div>
            {typeof description === "string" && <p className="muted">{description}</p>}
          </div>
        );
      })}
      {schema === null ? (
        <p className="muted">Any JSON. This agent states no schema.</p>
      ) : (
        <details open={fields.length === 0}>
          <summary className="muted">JSON Schema</summary>
          <JsonView value={schema} label={`${title} schema`} />
        </details>
      )}
    </Card>
  );
}
