// Outside text, made safe for the places where the editor would interpret or hide some of it.
import { visible } from '../../../web/ui/format';

/** One line, which says so if it is not the whole. */
export function oneLine(text: string, max: number): string {
  const characters = [...visible(text).replaceAll('\n', ' ⏎ ')];
  const more = characters.length - max;
  return characters.slice(0, max).join('') + (more > 0 ? `… (${more} more characters)` : '');
}

/** A notification would turn [label](command:…) into a link that shows only its label. */
export function forNotification(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Menus and the status bar would draw $(name) as an icon. */
export function forLabel(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

/** The name of a tab or a terminal, after that of its folder if one is given. */
export function inFolder(folder: string | undefined, name: string): string {
  return forLabel((folder === undefined ? '' : `${oneLine(folder, 80)} · `) + oneLine(name, 120));
}
