// Prints src/api.ts, given the server's OpenAPI document and the JSON Schema of a turn.
import { readFileSync } from "node:fs";

import openapiTS, { astToString, type OpenAPI3, type SchemaObject } from "openapi-typescript";

/** The bodies that the client sends and reads. What they refer to comes with them, and the server's other types do not. */
const used = [
  ...["CueRequest", "CueReply", "BriefingRequest", "Briefing", "ContextRequest", "ContextReply"],
  ...["NewMemory", "MemoryPatch", "MemoryPage", "HistoryRequest", "HistoryReply"],
  ...["WorkingMemory", "SessionChange", "SessionList"],
  ...["OpenStoreRequest", "OpenedStore", "EntryInput", "EntryQuery", "EntryFilter", "FoundEntries", "StoredEntries"],
  ...["DeletedEntries", "StoreSnapshot"],
];

interface Document {
  components: { schemas: Record<string, SchemaObject> };
  paths: Record<string, { get?: { parameters: { name: string; in: string; schema: SchemaObject }[] } }>;
}

function read<T>(path: string | undefined): T {
  if (path === undefined) throw new Error("usage: generate OPENAPI_DOCUMENT TURN_SCHEMA");
  return JSON.parse(readFileSync(path, "utf8")) as T;
}

const document = read<Document>(process.argv[2]);
const schemas: Record<string, SchemaObject> = {};

function add(name: string): void {
  const schema = document.components.schemas[name];
  if (schema === undefined) throw new Error(`the OpenAPI document has no schema ${name}`);
  if (name in schemas) return;
  schemas[name] = schema;
  for (const [, referred] of JSON.stringify(schema).matchAll(/#\/components\/schemas\/(\w+)/g)) add(referred ?? "");
}
used.forEach(add);

const listing = document.paths["/v1/projects/{project}/memories"]?.get?.parameters ?? [];
const filters = listing.filter((parameter) => parameter.in === "query");
schemas.MemoryFilter = { type: "object", properties: Object.fromEntries(filters.map((f) => [f.name, f.schema])) };
schemas.TurnData = {
  type: "object",
  properties: read<{ properties: Record<string, SchemaObject> }>(process.argv[3]).properties,
};

const part: OpenAPI3 = { openapi: "3.1.0", info: { title: "Cairn", version: "1" }, components: { schemas } };
const options = { alphabetize: true, rootTypes: true, rootTypesNoSchemaPrefix: true, defaultNonNullable: false };
process.stdout.write("// Generated from the OpenAPI document by `make generate`: do not edit.\n\n");
process.stdout.write(astToString(await openapiTS(part, options)));
