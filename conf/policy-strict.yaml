# For an agent on another machine: terminals, a few commands that read, and nothing else.
#
# As --policy it governs every caller of the hub. As --proxy it governs only the path below, which
# a token made with `signalbox token add NAME --backend remote` opens.

backend:
  name: remote
  url: http://localhost:9876 # the hub behind these rules; change the port if yours differs
  path: /mcp/remote
  transport: http

rules:
  - match:
      tool: terminal_exec|agent_execute_command
      command: '^(rm|sudo|chmod|chown|dd|mkfs)\b'
    action: deny
    reason: Dangerous command blocked
    examples: ['rm -rf build', 'ls; sudo id', 'echo $(chmod 777 key)']

  # After a yes, a push has your keys and the network, and the other two run contained.
  - match:
      tool: terminal_exec
      command: 'git push --force'
    action: confirm
    reason: Destructive git operation requires approval
    examples: ['git push origin main -f']

  - match:
      tool: terminal_exec
      command: 'git (reset --hard|rebase)'
      contained: true
    action: confirm
    reason: Destructive git operation requires approval
    examples: ['git rebase main']

  # These read whatever containment lets them, also outside the workspace.
  - match:
      tool: terminal_exec
      command: '^(cat|less|head|tail|grep|ls|echo|pwd|whoami)\b'
      contained: true
    action: allow
    examples: ['ls -la', 'grep -rn "git rebase" docs | head']

  # Where they cannot run contained, they read whatever the sandbox lets them.
  - match:
      tool: terminal_exec
      command: '^(cat|less|head|tail|grep|ls|echo|pwd|whoami)\b'
    action: allow

  - match: {tool: 'workspace_list|terminal_(create|read|list|kill)'}
    action: allow
    examples: [{tool: terminal_create}]

  - match: {tool: '.*'}
    action: deny
    reason: 'No matching policy rule: only terminals and a few commands that read are allowed'
    examples: ['git status', {tool: terminal_input, arguments: {text: q}}]
