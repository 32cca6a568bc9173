import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  onCancel: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, onCancel, wide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // which gives the focus back
  }, []);
  return (
    <dialog
      ref={dialog}
      class={wide ? "wide" : undefined}
      aria-labelledby="dialog-title"
      aria-describedby="dialog-text"
      onCancel={onCancel}
    >
      <h2 id="dialog-title">{title}</h2>
      {children}
    </dialog>
  );
}
