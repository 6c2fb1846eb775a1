/**
 * A click handler that ignores the second click of a double click, which would land on whatever
 * the first one has put under the pointer.
 */
export function firstClick(action: () => void): (event?: MouseEvent) => void {
  return (event) => {
    if ((event?.detail ?? 0) < 2) action();
  };
}
