// How a pending approval is noticed from another tab or window: title, icon and notification.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { visible } from '../ui/format';
import { askerOf, type Approval } from '../ui/held';
import type { LiveState } from './live';

const NOTIFY_KEY = 'signalbox.notify';
const ICON_SHAPES = {
  clear: '<circle cx="8" cy="8" r="4" fill="#3fb873"/>',
  asking: '<path d="M8 2.5 13.5 8 8 13.5 2.5 8z" fill="#f0ad2e"/>',
  away: '<path d="M4.5 4.5h7v7h-7z" fill="#f0625a"/>',
};

export function useTabTitle(view: string, { link, approvals }: LiveState) {
  const away = link === 'away' || link === 'unverified';
  useLayoutEffect(() => {
    const shape = ICON_SHAPES[away ? 'away' : approvals.length > 0 ? 'asking' : 'clear'];
    const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#1c1e21"/>${shape}</svg>`;
    document.querySelector('link[rel=icon]')?.setAttribute('href', `data:image/svg+xml,${encodeURIComponent(icon)}`);
    document.title = `${away ? 'Hub away' : approvals.length > 0 ? `(${approvals.length}) Approval needed` : view} · signalbox`;
  }, [view, away, approvals.length]);
}

/** Returns whether notifications are on, and a function that switches them. */
export function useNotifications(approvals: Approval[]): [boolean, () => Promise<void>] {
  const [on, setOn] = useState(
    () => localStorage.getItem(NOTIFY_KEY) === 'on' && window.Notification?.permission === 'granted',
  );
  const announced = useRef<string | undefined>(undefined);
  const shown = useRef<Notification | undefined>(undefined);

  useEffect(() => {
    const newest = approvals.at(-1);
    if (!newest) shown.current?.close();
    if (!newest || newest.id === announced.current) return;
    announced.current = newest.id;
    if (!on || document.hasFocus()) return;
    shown.current?.close();
    // Tabs that use the same tag show one notification between them.
    shown.current = new Notification(visible(`${askerOf(newest)} asks in ${newest.workspace}`), {
      body: visible(newest.command.slice(0, 200)),
      tag: newest.id,
    });
    shown.current.onclick = () => window.focus();
  }, [approvals]);

  async function toggle() {
    const wanted = !on && (await window.Notification?.requestPermission()) === 'granted';
    localStorage.setItem(NOTIFY_KEY, wanted ? 'on' : 'off');
    setOn(wanted);
    if (!on && !wanted)
      throw new Error('The browser does not let this page show notifications; allow them in its site settings.');
  }
  return [on, toggle];
}
