// The API reference, drawn from the server's OpenAPI document when it is first opened.

import { fill, h } from '../dom.js';
import { capital } from '../format.js';
import { badge, note, table } from '../parts.js';

const tones = { get: 'pattern', post: 'good', put: 'warn', patch: 'warn', delete: 'bad' };

const nameOf = (schema) => schema?.$ref?.split('/').pop();
const typeOf = (schema) => nameOf(schema) ?? (schema?.items ? `${typeOf(schema.items)}[]` : [schema?.type ?? 'any'].flat().join(' or '));

function operationDetails(api, operation) {
  const fields = (title, content) => {
    const schema = api.components.schemas[nameOf(content?.['application/json']?.schema)];
    return rows(title, Object.entries(schema?.properties ?? {}).map(([name, property]) => ({
      name, schema: property, description: property.description, required: title === 'Body' && schema.required?.includes(name),
    })));
  };
  const rows = (title, items) => items.length > 0 && table(title, [title, 'Type', 'Notes'], items.map((item) =>
    [h('code', item.name), typeOf(item.schema), [item.required && 'Required. ', item.description]]));
  const success = Object.entries(operation.responses).find(([status]) => status.startsWith('2'))?.[1];
  return h('.stack',
    note('Permission: ', h('code', operation['x-permission'])),
    rows('Query', (operation.parameters ?? []).filter((parameter) => parameter.in === 'query')),
    fields('Body', operation.requestBody?.content), fields('Reply', success?.content));
}

/** A details element whose content is made when it is first opened. */
function onDemand(summary, make) {
  const body = h('');
  const ontoggle = async () => body.hasChildNodes() || fill(body, await make());
  return h('details', { ontoggle }, h('summary', summary), body);
}

export const apiReference = (page) => onDemand('Every route, with its fields', () => page.api.get('/v1/openapi.json').then((api) =>
  h('ul.rows.routes', Object.entries(api.paths).sort(([a], [b]) => a.localeCompare(b)).flatMap(([route, methods]) => Object.entries(methods).map(([method, operation]) =>
    h('li', onDemand([badge(method.toUpperCase(), tones[method]), ' ', h('code', route), note(operation.summary)], () => operationDetails(api, operation)))))),
(error) => note(capital(error.message))));
