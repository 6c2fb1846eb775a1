// A C project is built and tested under the default policy. tests/clients has the slower projects.
import { NEEDS_CONTAINMENT, openProject } from '../support/project.js';
import assert from 'node:assert/strict';
import { test } from 'node:test';

const files = {
  '.gitignore': '*.[ado]\n/sum\n/stage\n',
  Makefile: `CC = gcc
CFLAGS = -O1 -MMD $(shell pkg-config --cflags jansson)
LDLIBS = $(shell pkg-config --libs jansson)
sum: sum.o libtotal.a
libtotal.a: total.o ; $(AR) rcs $@ $^
check: sum ; test "$$(./sum '[40, 2]')" = 42 && echo passed
install: sum ; install -D -s sum $(DESTDIR)/bin/sum
clean: ; $(RM) sum *.[ado]
-include *.d
`,
  'total.h': '#include <jansson.h>\nint total(json_t *list);\n',
  'total.c': `#include "total.h"
int total(json_t *list) {
  int sum = 0;
  for (size_t i = 0; i < json_array_size(list); i++) sum += json_integer_value(json_array_get(list, i));
  return sum;
}
`,
  'sum.c': '#include "total.h"\nint main(int argc, char **argv) { printf("%d\\n", total(json_loads(argv[1], 0, NULL))); }\n',
};

test('make with gcc builds, tests and installs without a question', NEEDS_CONTAINMENT, async (t) => {
  const project = await openProject(t, { files });
  assert.match(await project.run('make -j2 && make check'), /^passed$/m);
  assert.equal(await project.run("make -s install DESTDIR=stage && stage/bin/sum '[1, 2]'"), '3\n');
  assert.match(await project.runInTerminal('make clean && make -j2 check'), /^passed$/m);
  assert.equal(await project.run('git status --short'), '');
  await project.verify();
});
