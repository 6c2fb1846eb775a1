// Small policies for tests of the gate.

/** `touch` and `tee` ask, `rm` and `sudo` are denied, and all else is allowed. */
export const TRAFFIC_LIGHTS = `rules:
  - match: {command: '^(rm|sudo)\\b'}
    action: deny
    reason: red light
  - match: {command: '^(touch|tee)\\b'}
    action: confirm
    reason: amber light
  - match: {tool: '.*'}
    action: allow
`;
