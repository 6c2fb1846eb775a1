// Strokes on a grid of 16 by 16.
const PATHS = {
  audit: 'M2.5 13.5v-4M6.2 13.5v-9M9.8 13.5v-6M13.5 13.5v-11',
  bell: 'M3 11.5h10l-1.2-1.8V6.3a3.8 3.8 0 0 0-7.6 0v3.4zM6.8 13.8h2.4',
  chat: 'M2.5 3h11v8h-6l-3 2.8V11h-2z',
  check: 'M3.5 8.5l3 3 6-7',
  close: 'M4 4l8 8M12 4l-8 8',
  compose: 'M2.5 3h11v8h-6l-3 2.8V11h-2zM8 5.2v3.6M6.2 7h3.6',
  down: 'M4 6l4 4 4-4',
  edit: 'M3 13l.6-3 7.2-7.2 2.4 2.4L6 12.4z',
  file: 'M4 2h5l3 3v9H4zM9 2v3h3',
  goal: 'M4 14V2.5h8l-2 3 2 3H4',
  history: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 5v3.2l2 1.3',
  leave: 'M6.5 2.5h-4v11h4M6.5 8h7M11 5.5L13.5 8 11 10.5',
  overview: 'M2.5 2.5h4.5v11H2.5zM9.5 2.5h4v4.3h-4zM9.5 9.2h4v4.3h-4z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M5 3.2v9.6L12.5 8z',
  plus: 'M8 3v10M3 8h10',
  policy: 'M8 2l5 1.8V8c0 2.8-2.2 4.9-5 6-2.8-1.1-5-3.2-5-6V3.8z',
  right: 'M6 4l4 4-4 4',
  send: 'M8 13V3M3.8 7.2L8 3l4.2 4.2',
  slash: 'M10.5 2.5l-5 11',
  stop: 'M4.5 4.5h7v7h-7zM5.7 5.7h4.6v4.6H5.7zM7 7h2v2H7zM8 7v2',
  tab: 'M7 3H3v10h10V9M9.5 2.5h4v4M13.5 2.5L8 8',
  terminal: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  theme: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M9.2 3v10M10.4 3.5v9M11.6 4.5v7M12.6 6v4',
  trash: 'M3 4.5h10M6.3 4.5v-2h3.4v2M4.3 4.5l.5 9h6.4l.5-9',
  up: 'M4 10l4-4 4 4',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  onClick: () => void;
  primary?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon, label, primary, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      class={primary ? 'icon-button primary' : 'icon-button'}
      aria-label={label}
      title={label}
      {...rest}
    >
      <Icon name={icon} />
    </button>
  );
}
