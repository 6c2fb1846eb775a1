import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Validator } from '@seriousme/openapi-schema-validator';
import { newChatWorld } from '../support/model.js';
import { CAUTIOUS } from '../support/policies.js';
import { ROOT } from '../support/world.js';

test('the OpenAPI document', async (t) => {
  const { world, model } = await newChatWorld(t, { policy: CAUTIOUS });
  const { body: document } = await world.http('GET', '/api/openapi.json');
  const operations = Object.entries(document.paths).flatMap(([route, item]) =>
    Object.entries(item)
      .filter(([key]) => key !== 'parameters')
      .map(([method, operation]) => ({ method: method.toUpperCase(), route, ...operation })),
  );
  const find = (name) => operations.find(({ method, route }) => `${method} ${route}` === name);

  await t.test('is valid OpenAPI 3.1', async () => {
    const validator = new Validator();
    assert.deepEqual(await validator.validate(structuredClone(document)), { valid: true });
    assert.equal(validator.version, '3.1');
    assert.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
  });

  await t.test('has each tool with the schema that MCP clients get', async () => {
    const { tools } = (await world.http('GET', '/api/tools')).body;
    assert.equal(operations.filter(({ tags }) => tags.includes('tools')).length, tools.length);
    for (const { name, inputSchema } of tools)
      assert.deepEqual(find(`POST /api/workspaces/{name}/tools/${name}`).requestBody.content['application/json'].schema, inputSchema);
  });

  await t.test('has no shape for a route that is gone', () => {
    const { routes } = JSON.parse(fs.readFileSync(path.join(ROOT, 'hub/api/openapi_shapes.json'), 'utf8'));
    assert.deepEqual(Object.keys(routes).filter((name) => !find(name)), []);
  });

  await t.test('names the fields of every body but that which depends on the tool', () => {
    const vague = operations.filter(({ requestBody }) => requestBody && !requestBody.content['application/json'].schema.properties);
    assert.deepEqual(vague.map(({ method, route }) => `${method} ${route}`), ['POST /api/workspaces/{name}/tools/{tool}']);
  });

  await t.test("marks as the operator's just what a caller is refused", async () => {
    for (const { method, route, security } of operations) {
      // A body that is not JSON is refused after the check of the role, and before anything is done.
      const { status } = await world.http(method, route.replace(/\{\w+\}/g, 'none'), method === 'GET' ? undefined : '[');
      assert.equal(status === 401, security.length === 1, `${method} ${route}: ${status}`);
    }
  });

  await t.test('describes what the hub takes and answers', async () => {
    const resolve = (it) => (it.$ref ? document.components.responses[path.basename(it.$ref)] : it);
    function assertFits(described, value, name) {
      const schema = { ...resolve(described).content['application/json'].schema, components: document.components };
      const { valid, errorMessage } = new AjvJsonSchemaValidator().getValidator(schema)(value);
      assert.ok(valid, `${name}: ${errorMessage} in ${JSON.stringify(value)}`);
    }
    async function ask(name, body, { id = 'app', expected = 200 } = {}) {
      const { method, route, requestBody, responses } = find(name);
      const answer = await world.operator(method, route.replace('{name}', 'app').replace('{id}', id), body);
      assert.equal(answer.status, expected, `${name}: ${JSON.stringify(answer.body)}`);
      if (body) assertFits(requestBody, body, name);
      assertFits(responses[expected] ?? responses.default, answer.body, name);
      return answer.body;
    }

    const held = ask('POST /api/workspaces/{name}/tools/agent_execute_command', { command: 'touch made' }, { expected: 403 });
    const { id } = await world.approval();
    await ask('GET /api/approvals');
    await ask('POST /api/approvals/{id}', { decision: 'deny' }, { id });
    await held;
    const { result: terminal } = await ask('POST /api/workspaces/{name}/tools/terminal_create', {});
    await ask('POST /api/workspaces/{name}/terminals/{id}/size', { columns: 80, rows: 24 }, { id: terminal });
    await ask('POST /api/workspaces/{name}/terminals/{id}/input', { data: btoa(' ') }, { id: terminal });
    await ask('GET /api/workspaces/{name}/editor/terminals');
    await ask('POST /api/workspaces/{name}/editor/change', { tool: 'agent_write_file', arguments: { path: 'a', content: '' } });
    await ask('POST /api/workspaces/{name}/servers', { servers: {} });
    const remembered = world.tool('app', 'agent_execute_command', { command: 'touch kept' });
    await world.answer('always');
    await remembered;
    await ask('GET /api/grants');
    await ask('POST /api/register', { workspace: 'other', extension_url: `http://127.0.0.1:${model.port}` });
    for (const route of ['workspaces', 'health', 'status', 'audit']) await ask(`GET /api/${route}`);
    await ask('POST /api/heartbeat', { workspace: 'other' });
    await ask('POST /api/unregister', { workspace: 'other' });
    await ask('POST /api/policy/explain', { tool: 'terminal_exec', arguments: { command: 'cd . && ls > x' } });
    await ask('POST /api/policy/reload');
    await ask('POST /api/tokens', { name: 'reader' });
    await ask('GET /api/tokens');
    await ask('POST /api/workspaces/{name}/model-servers', { name: 'spare', url: model.url, key: null });
    await ask('GET /api/workspaces/{name}/model-servers');
    await ask('GET /api/workspaces/{name}/models');
    model.script('One.', 'Two.');
    const { chat_id } = await ask('POST /api/chat', { workspace: 'app', message: 'Hello.' });
    await ask('GET /api/workspaces/{name}/chats');
    await ask('GET /api/workspaces/{name}/chats/{id}/events', undefined, { id: chat_id });
    await ask('POST /api/workspaces/{name}/chats/{id}', { title: 'Greeting', model: null }, { id: chat_id });
    await ask('GET /v1/models');
    await ask('POST /v1/chat/completions', { model: 'app', messages: [{ role: 'user', content: 'Again.' }] });
  });
});
