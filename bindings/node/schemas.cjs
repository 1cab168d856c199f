// Takes a validator such as Zod's wherever a JSON Schema goes. See https://standardschema.dev.
"use strict";

/**
 * The JSON Schema that Zod makes has a hidden "~standard" too, and is no validator to us.
 * @param {any} schema
 */
function standardOf(schema) {
  if (Object(schema) !== schema || !("~standard" in schema)) return undefined;
  const isPlain = Object.getPrototypeOf(schema) === Object.prototype && !Object.keys(schema).includes("~standard");
  return isPlain ? undefined : schema["~standard"];
}

/**
 * What the model writes is the validator's input.
 * @param {any} schema
 * @returns {object}
 */
function jsonSchema(schema) {
  const standard = standardOf(schema);
  if (!standard) return schema;
  if (standard.jsonSchema) return standard.jsonSchema.input({ target: "draft-2020-12" });
  // Zod Mini and Zod before 4.2 leave that to the program's own copy of the package.
  const zod = "zod/v4/core";
  if (schema._zod) return require(zod).toJSONSchema(schema, { io: "input" });
  const fix = standard.vendor === "zod" ? 'import z from "zod/v4"' : "convert it to one first";
  throw new TypeError(`this ${standard.vendor} schema cannot give a JSON Schema; ${fix}`);
}

/**
 * The value as the validator gives it back. A JSON Schema has been checked by the library.
 * @param {unknown} schema
 * @param {unknown} value
 * @param {string} name The start of each fault's path.
 * @param {(faults: string) => Error} refuse
 */
async function validated(schema, value, name, refuse) {
  const outcome = (await standardOf(schema)?.validate(value)) ?? { value };
  if (!outcome.issues) return outcome.value;
  /** @param {{path?: any[], message: string}} issue */
  const fault = ({ path = [], message }) => `${[name, ...path.map((part) => String(part?.key ?? part))].join(".")}: ${message}`;
  throw refuse(outcome.issues.map(fault).join("; "));
}

module.exports = { jsonSchema, standardOf, validated };
