// The processor time that one verdict takes. The work is in policy_judge.c.
import { execFileSync } from 'node:child_process';
import path from 'node:path';

import { BUILD } from '../e2e/support/world.js';

const program = 'tests/bench/policy_judge';

execFileSync('make', ['-s', '-C', BUILD, program], { stdio: 'inherit' });
execFileSync(path.join(BUILD, program), { stdio: 'inherit' });
