import { useEffect, useState } from 'preact/hooks';
import { tokens } from '../ui/format';
import { useAction, useLoad, type Loaded } from '../ui/hooks';
import { IconButton } from '../ui/icon';
import { Problem, Signal } from '../ui/text';
import type { Transport } from '../ui/transport';
import { Choice } from './menu';
import type { Model, Models, ModelServer } from './types';

interface Route {
  transport: Transport;
  /** The workspace's route. */
  base: string;
}

function detailOf(model: Model): string {
  const context = model.context_length ?? model.max_context_length;
  return [
    model.publisher,
    model.format?.toUpperCase(),
    model.quantization,
    context && `${tokens(context)} context`,
    model.vision && 'vision',
  ]
    .filter(Boolean)
    .join(' · ');
}

interface ModelRowProps extends Route {
  model: Model;
  canLoad: boolean;
  checked: boolean;
  onChoose: () => void;
  onChanged: () => void;
}

function ModelRow({ transport, base, model, canLoad, checked, onChoose, onChanged }: ModelRowProps) {
  const action = useAction();
  const name = model.name ?? model.id;
  const verb = model.loaded ? 'Eject' : 'Load';
  const change = () =>
    action
      .run(() => transport.request('POST', `${base}/models/${verb.toLowerCase()}`, { model: model.id }))
      .then(onChanged);
  return (
    <>
      <div class="row option" title={model.id}>
        <Choice group="model" label={name} detail={detailOf(model)} checked={checked} onChoose={onChoose} />
        {model.loaded && <Signal tone="green">loaded</Signal>}
        {canLoad && (
          <button
            type="button"
            class="button small"
            aria-label={`${verb} ${name}`}
            disabled={action.busy}
            onClick={change}
          >
            {action.busy ? `${verb}ing…` : verb}
          </button>
        )}
      </div>
      <Problem text={action.error} />
    </>
  );
}

function reveal(element: HTMLElement | null) {
  element?.scrollIntoView({ block: 'nearest' });
}

interface ServerFormProps {
  /** Why the last try was refused, if its name is in use. */
  clash?: string;
  onSave: (server: Record<string, unknown>) => void;
  onEdit: () => void;
  onCancel: () => void;
}

function ServerForm({ clash, onSave, onEdit, onCancel }: ServerFormProps) {
  function save(form: HTMLFormElement | null, replace: boolean) {
    if (!form?.reportValidity()) return;
    const fields = [...new FormData(form)].filter(([, value]) => value !== '');
    onSave({ ...Object.fromEntries(fields), active: true, replace });
  }
  return (
    <form
      class="stack server-form"
      onInput={onEdit}
      onSubmit={(event) => {
        event.preventDefault();
        save(event.currentTarget, false);
      }}
    >
      <input name="name" aria-label="Name" placeholder="Name" required />
      <input name="url" type="url" aria-label="URL" placeholder="http://127.0.0.1:1234/v1" required />
      <input
        name="key"
        type="password"
        aria-label="API key"
        placeholder="API key, if it needs one"
        autocomplete="off"
      />
      {/* Above Save, since the menu grows upwards and a second click must not land on it. */}
      {clash && (
        <div class="stack callout amber" role="alert" ref={reveal}>
          {clash}
          <button type="button" class="button small" onClick={(event) => save(event.currentTarget.form, true)}>
            Replace it
          </button>
        </div>
      )}
      <div class="row">
        <button class="button small primary">Save</button>
        <button type="button" class="button small" onClick={onCancel}>
          Cancel
        </button>
      </div>
    </form>
  );
}

function Servers({ transport, base, onSwitched }: Route & { onSwitched: () => void }) {
  const path = `${base}/model-servers`;
  const { value, error, reload } = useLoad(() => transport.request<{ servers: ModelServer[] }>('GET', path), [path]);
  const [adding, setAdding] = useState(false);
  const [clash, setClash] = useState<string>();
  const action = useAction();

  async function change(work: () => Promise<unknown>) {
    await action.run(work);
    reload();
  }
  function closeForm() {
    setAdding(false);
    setClash(undefined);
  }
  const save = (server: Record<string, unknown>) =>
    change(async () => {
      try {
        await transport.request('POST', path, server);
      } catch (refusal) {
        if ((refusal as { code?: unknown }).code !== 'name_taken') throw refusal;
        return setClash(`A server is already named “${server.name}”. Replace its address and key?`);
      }
      closeForm();
      onSwitched();
    });

  return (
    <fieldset>
      <legend>Server</legend>
      {value?.servers.map(({ name, url, has_key, active }) => (
        <div key={name} class="row option">
          <Choice
            group="server"
            label={name}
            detail={has_key ? `${url} · has a key` : url}
            checked={active}
            onChoose={() => save({ name, active: true })}
          />
          {!active && (
            <IconButton
              icon="trash"
              label={`Remove ${name}`}
              onClick={() => change(() => transport.request('DELETE', `${path}/${encodeURIComponent(name)}`))}
            />
          )}
        </div>
      ))}
      <Problem text={action.error ?? error} />
      {adding ? (
        <ServerForm clash={clash} onSave={save} onEdit={() => setClash(undefined)} onCancel={closeForm} />
      ) : (
        <button type="button" class="option link" onClick={() => setAdding(true)}>
          Add a server
        </button>
      )}
    </fieldset>
  );
}

interface ModelMenuProps extends Route {
  models: Loaded<Models>;
  current?: string | null;
  /** With null, the server's own default. */
  onChoose: (id: string | null) => void;
}

export function ModelMenu({ models, current, onChoose, ...route }: ModelMenuProps) {
  const { value, error, reload } = models;
  useEffect(reload, [reload]);

  function onSwitched() {
    onChoose(null);
    reload();
  }

  return (
    <>
      <fieldset>
        <legend>Model</legend>
        <Problem text={error ?? value?.error} />
        {value?.models.map((model) => (
          <ModelRow
            key={model.id}
            {...route}
            model={model}
            canLoad={value.can_load}
            checked={model.id === current}
            onChoose={() => onChoose(model.id)}
            onChanged={reload}
          />
        ))}
        {value?.online && value.models.length === 0 && <p class="hint muted">This server has no chat model.</p>}
      </fieldset>
      <Servers {...route} onSwitched={onSwitched} />
    </>
  );
}
