// What a stand-in for our own hub or agent has to say (protocol/link.h).
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './world.js';

export const LINK_VERSION = Number(fs.readFileSync(path.join(ROOT, 'protocol/link.h'), 'utf8').match(/define LINK_VERSION (\d+)/)[1]);

/** In a registration, these mark our own agent. */
export const AS_OUR_AGENT = { secret: 's'.repeat(43), features: ['facts'], link_version: LINK_VERSION };
