// Seeded generators of bash lines. They name only stand-in programs and no absolute path.

export function newDice(seed) {
  let state = seed >>> 0 || 1;
  const roll = (sides) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % sides;
  };
  return { roll, pick: (items) => items[roll(items.length)] };
}

/** Fills each «x» of a template from the grammar's list of that name, and «'x» with it quoted. */
function derive(dice, grammar, name, depth) {
  const choices = depth > 0 ? grammar[name] : grammar[name].slice(0, 2);
  return dice.pick(choices).replace(/«(['`]?)(\w+)»/g, (_, quote, inner) => {
    const text = derive(dice, grammar, inner, depth - 1);
    if (quote === '`') return `\`${text.replace(/[\\`$]/g, '\\$&')}\``;
    return quote ? `'${text.replaceAll("'", "'\\''")}'` : text;
  });
}

// The first two choices of each list end the recursion. `bad` stands in many places where it is only
// text, so that one misread quote or line turns an allowed line into a caught one.
const PROGRAMS = {
  line: [
    'ok «word»', 'echo «word» «word»', '«simple»', '«simple»', '«simple» «redirect»', '«redirect» «simple»',
    '«line»; «line»', '«line» && «line»', '«line» || «line»', '«line» | «line»', '«line»\n«line»', '«line» & «line»',
    '( «line» )', '{ «line»; }', '! «line»', 'time «line»', 'if «line»; then «line»; else «line»; fi',
    'for x in «word» «word»; do «line»; done', 'until ok; do «line»; done', 'case «word» in «word») «line»;; *) «line»;; esac',
    '[[ «word» == «word» ]]', '[[ «word» =~ «word» || -n «word» ]]', '[[ «sum» -eq 1 ]]', '[ «word» = «word» ]',
    'test «word» «word»', '(( «sum» ))', 'for ((n=0; n<2; n++)); do «line»; done', 'x=«word»', 'n=1; «line»',
    'n=«word»; «line»', 'y=(«word» «word»)', 'read «word» <<< «word»', '«line» # «trap»\n«line»', 'ok «word» #«trap»',
    'ok <<E\n«text»\nE\n«line»', "ok <<'E'\n«trap»\nE\n«line»", 'ok <<-E | ok\n\t«text»\n\tE', 'ok <<E\n«text»\\\nE\nbad\nE',
    'ok <<E; ok <<"F"\n«text»\nE\n«trap»\nF', "bash -c «'line»", "sh -c «'line»", "eval «'line»", 'printf «word» «word»',
    '«cat» «word»', 'eval «cat»', 'cat() { echo bad; }; «cat»',
  ],
  simple: [
    'ok', 'ok «word»', 'echo «word» «word»', '«program» «word»', 'LANG=C «simple»', 'env «simple»', 'nice -n 1 «simple»',
    'timeout 5 «simple»', 'command «simple»', 'xargs «simple»', 'xargs -I@ «simple» <<< bad', 'env -u «word» «simple»',
  ],
  program: ['ok', '"ok"', "o'k'", 'o\\\nk', "$'\\x6fk'", 'bad', 'b\\ad', "$'b\\141d'", '$p', '{bad,x}', 'ba?', '@'],
  redirect: ['2>&1', '<<< a', '<<< «word»', '>&2', '2>&-', '3<&0', '< «word»', '>&«word»'],
  word: [
    'a', 'bad', "«'trap»", '"«text»"', '«word»«word»', '«expansion»', '«expansion»', '\\;bad', 'a#b', '\\$\\(bad\\)',
    "$'\\'; bad; \\''", '{a,«word»}', '*', '-v', '<(«line»)', '"$@"', '$"a"', '\\\n', '"; bad; "', "''", '«cat»',
  ],
  cat: [
    '"$(cat <<\'E\'\nok\nE\n)"', '"$(cat <<E\nbad\n\nE\n)"', '"$(cat <<\'E\'\n«trap»\nE\n)"', '"$(cat <<E\n«text»\nE\n)"',
    '"b$(cat <<-E\n\ta\n\tE\n)d"', '"$(cat <<E\nok; «text»\nE\n)"', '"$(cat <<E\nE\necho bad)"', '"$(cat <<E <<<bad\nok\nE\n)"',
  ],
  text: ['a', '; bad', '«text»«text»', '«expansion»', '\\$(bad)', '\\`bad\\`', "'", '\\"', '\\\\', '#', '\nbad', ')', '}', '$ (bad)'],
  expansion: [
    '$x', '$v', '${v}', '$(«line»)', '$( «line»\n)', '«`line»', '${u:-«word»}', '${u:-«text»}', '${v#«word»}', '${v/a/«word»}',
    '${x:=«word»}', '$((«sum»))', '${v:«sum»}', '${y[«sum»]}', '${#v}', '${v@Q}', '${v@P}', '${!v}', '$?', '$$', '${y[@]}',
  ],
  sum: ['1', 'n', '$n', 'v', '$v', '«sum» + «sum»', '(«sum»)', 'n=2', 'n++', '1/0', '0 && (v=1)', '«expansion»', 'x'],
  trap: ['$(bad)', '; bad', '`bad`', 'a[$(bad)]', '\nbad\n', '"; bad; "', '\\', ') bad (', '} $(bad)', '<(bad)'],
};

const NOISE = ["'", '"', '\\', '\\\n', '\n', ' ', '#', '$', '(', ')', '{', '}', '`', ';', '<', '&', '|', '[', ']', '=', '-', 'E'];

export function programLine(dice) {
  return derive(dice, PROGRAMS, 'line', 2 + dice.roll(4));
}

/** One or two small slips, of the kind on which two parsers disagree. */
export function mutate(dice, line) {
  for (let count = 1 + dice.roll(2); count > 0; count--) {
    const at = dice.roll(line.length + 1);
    line = line.slice(0, at) + (dice.roll(4) > 0 ? dice.pick(NOISE) : '') + line.slice(at + dice.roll(2));
  }
  return line;
}

// For a workspace that holds the folders a, a/b and c. `show` reports where its arguments lead.
const PATHS = {
  // Each line ends in `show`, or a wrong idea of the shell's folder would go unseen.
  whole: ['«line»; show «path»', '«line» && show «path»', '«line» || show «path»', '«line»\nshow «path»'],
  line: [
    'show «path»', 'cd «folder»', 'cd «folder» && «line»', 'cd «folder» && «line»', '«line»; «line»', '«line» && «line»',
    '«line» || «line»', '«line» | «line»', '«line»\n«line»', '( «line» )', '{ «line»; }', '! { «line»; }', 'f=«path»; «line»',
    'f=«path»', 'if «line»; then «line»; fi', 'if «line»; then «line»; else «line»; fi', 'for f in «path» «path»; do «line»; done',
    'for i in 1 2 3; do «line»; done', 'for i in 1 2; do «line»; «jump»; «line»; done', 'case a in a) «line»;& b) «line»;; esac',
    'echo $( «line» )', "bash -c «'line»", "eval «'line»", 'command cd «folder»', 'env cd «folder»', 'pushd «folder»', 'false',
    'echo $((1/0))', '{ «line»; } < missing', 'read f <<< ../..', 'f=a show «path»', ': ${f:=..}', 'until «line»; do break; done',
    'unset f', 'f=', 'f+=/..', 'time «line»', '{ «line»; } & wait',
  ],
  jump: ['break', 'continue', 'false || continue', 'break 2'],
  folder: ['a', 'a/b', 'b', 'c', '..', 'missing', '../c', '"$f"', '-P a', 'a/..', 'missing/..'],
  path: ['x', '../x', '..', 'a/..', '"$f"', '$f/x', '"$f/.."', '../../x', '{a,..}', '{.,a}.', 'a/{b,..}/..', '"$PWD"/x', 'a/*', "'..'"],
};

export function pathLine(dice) {
  return derive(dice, PATHS, 'whole', 3 + dice.roll(4));
}
