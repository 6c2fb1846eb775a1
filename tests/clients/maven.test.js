import { NEEDS_CONTAINMENT, openWithRegistry } from './support/projects.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';

const settings = (url) => ({
  '.m2/settings.xml': `<settings>
  <mirrors>
    <mirror><id>mirror</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror>
  </mirrors>
</settings>
`,
  // Java takes the home folder from /etc/passwd.
  '.mavenrc': 'MAVEN_OPTS=-Duser.home=$HOME\n',
});
const PASSED = /Tests run: 1, Failures: 0, Errors: 0, Skipped: 0/;

test('Maven fetches, builds, tests in a forked JVM, and installs', NEEDS_CONTAINMENT, async (t) => {
  const project = await openWithRegistry(t, 'maven', settings);
  assert.match(await project.run('mvn --batch-mode --no-transfer-progress install'), PASSED);
  assert.match(await project.runInTerminal('mvn test'), PASSED);
  await project.verify();
});
