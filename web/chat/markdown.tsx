// A model's Markdown. Its HTML stays text, and its images become links, so it loads nothing.
import DOMPurify from 'dompurify';
import { Lexer, Marked, type Token } from 'marked';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';

// Past these sizes text is shown as it is, since parsing can take quadratic time.
const MAX_CHARACTERS = { whole: 100_000, paragraph: 4000, highlighted: 20_000 };

const ALLOWED = {
  ALLOWED_TAGS:
    'a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre span strong table tbody td th thead tr ul'.split(' '),
  ALLOWED_ATTR: ['align', 'class', 'href', 'start'],
  ADD_URI_SAFE_ATTR: ['align', 'start'],
  ALLOWED_URI_REGEXP: /^(?:https?:\/\/|mailto:)/i,
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  RETURN_DOM_FRAGMENT: true as const,
};

function sanitize(html: string): DocumentFragment {
  return DOMPurify.sanitize(html, ALLOWED) ?? new DocumentFragment();
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const marked = new Marked({
  breaks: true,
  // With no tokenizer for HTML, it is read as ordinary text.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escapeHtml(href)}">${escapeHtml(`[image: ${text || href}]`)}</a>`,
    checkbox: ({ checked }) => (checked ? '☑ ' : '☐ '),
  },
});

class BoundedLexer extends Lexer {
  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (source.length <= MAX_CHARACTERS.paragraph) return super.inlineTokens(source, tokens);
    tokens.push({ type: 'text', raw: source, text: source });
    return tokens;
  }
}

function blocksOf(text: string): Token[] | undefined {
  try {
    return text.length <= MAX_CHARACTERS.whole
      ? new BoundedLexer({ ...marked.defaults }).lex(text).filter(({ type }) => type !== 'space' && type !== 'def')
      : undefined;
  } catch {
    return undefined; // nested too deeply for the stack
  }
}

async function highlightCode(code: Element) {
  const text = code.textContent ?? '';
  if (text.length > MAX_CHARACTERS.highlighted) return;
  // If the module cannot be fetched, the code stays plain.
  const module = await import('./highlight').catch(() => undefined);
  const html = code.isConnected && module?.highlight(text, code.className.replace('language-', ''));
  if (html) code.replaceChildren(sanitize(html));
}

/** While an answer streams only its last block changes, and only that one is rebuilt. */
function Block({ token }: { token: Token }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const fragment = sanitize(marked.parser([token]));
    for (const link of fragment.querySelectorAll('a'))
      Object.assign(link, { target: '_blank', rel: 'noopener noreferrer', title: link.href });
    for (const wide of fragment.querySelectorAll<HTMLElement>('pre, table')) wide.tabIndex = 0;
    const codes = fragment.querySelectorAll('pre > code[class^="language-"]');
    element.current?.replaceChildren(fragment);
    codes.forEach(highlightCode);
  }, [token.raw]);
  return <div ref={element} />;
}

function CodeBlock({ token, code }: { token: Token; code: string }) {
  const [label, setLabel] = useState('Copy');
  const copy = () =>
    navigator.clipboard.writeText(code).then(
      () => setLabel('Copied'),
      () => setLabel('Not copied'),
    );
  return (
    <div class="code-block" onMouseLeave={() => setLabel('Copy')}>
      <Block token={token} />
      <button type="button" class="button small" onClick={copy}>
        {label}
      </button>
    </div>
  );
}

export function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => blocksOf(text), [text]);
  if (!blocks) return <p class="verbatim">{text}</p>;
  return (
    <div class="markdown">
      {blocks.map((token) =>
        token.type === 'code' ? <CodeBlock token={token} code={token.text} /> : <Block token={token} />,
      )}
    </div>
  );
}
