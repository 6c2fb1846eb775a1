backend: {name: own, url: '{{HUB}}', path: /mcp/own}
rules:
  - match: {command: forbidden}
    action: deny
    reason: it is forbidden
  - match: {command: asked}
    action: confirm
    reason: it needs an answer
  - match: {tool: agent_write_file, path: asked}
    action: confirm
  - match: {tool: agent_memory_list, arguments: {tag: asked}}
    action: confirm
  - match: {tool: '.*'}
    action: allow
