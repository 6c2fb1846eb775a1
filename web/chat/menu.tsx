// The panels that open from the chat's buttons.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useDocumentEvent } from '../ui/hooks';

interface MenuProps {
  label: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Takes the focus and gives it back. Escape, or a click or Tab to elsewhere, closes it. */
function Menu({ label, onClose, children }: MenuProps) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const menu = element.current;
    menu?.focus();
    return () => {
      const focusIsOurs = menu?.contains(document.activeElement) || document.activeElement === document.body;
      if (focusIsOurs && opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  function closeIfOutside({ target }: Event) {
    if (target instanceof Element && !target.closest('.menu, [aria-haspopup]')) onClose();
  }
  useDocumentEvent('pointerdown', closeIfOutside);
  useDocumentEvent('focusin', closeIfOutside);
  useDocumentEvent('keydown', ({ key, target }) => {
    const isForInnerPart = target instanceof Element && target.closest('.menu .line-editor, .menu dialog');
    if (key === 'Escape' && !isForInnerPart) onClose();
  });
  return (
    <div class="menu" ref={element} role="dialog" aria-label={label} tabIndex={-1}>
      {children}
    </div>
  );
}

/** At most one menu is open, known by its name. */
export interface Menus {
  open?: string;
  setOpen(name: string | undefined): void;
}

interface MenuButtonProps {
  menus: Menus;
  name: string;
  /** What is chosen now. */
  value?: string;
  class: string;
  face: ComponentChildren;
  children: ComponentChildren;
}

export function MenuButton({ menus, name, value, face, children, ...rest }: MenuButtonProps) {
  const open = menus.open === name;
  const label = value ? `${name}: ${value}` : name;
  return (
    <>
      <button
        type="button"
        {...rest}
        title={label}
        aria-label={label}
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => menus.setOpen(open ? undefined : name)}
      >
        {face}
      </button>
      {open && (
        <Menu label={name} onClose={() => menus.setOpen(undefined)}>
          {children}
        </Menu>
      )}
    </>
  );
}

interface ChoiceProps {
  group: string;
  label: string;
  detail?: string;
  checked: boolean;
  onChoose: () => void;
}

export function Choice({ group, label, detail, checked, onChoose }: ChoiceProps) {
  return (
    <label class="row grow choice">
      <input type="radio" name={group} checked={checked} onChange={onChoose} />
      <span class="grow">
        <span class="clip">{label}</span>
        {detail && <small class="muted">{detail}</small>}
      </span>
    </label>
  );
}
