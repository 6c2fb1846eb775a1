// Policies for tests of the gate.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The shipped policy that asks before every command that does more than read. */
export const CAUTIOUS_FILE = fileURLToPath(new URL('../../../conf/policy-cautious.yaml', import.meta.url));
export const CAUTIOUS = fs.readFileSync(CAUTIOUS_FILE, 'utf8');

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
