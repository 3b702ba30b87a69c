import { Button } from '@patternfly/react-core';
import { FolderOpenIcon, UploadIcon } from '@patternfly/react-icons';
import * as React from 'react';
import { useT } from '../i18n.ts';
import { Choice } from '../parts/Choice.tsx';
import { Field } from '../parts/Field.tsx';
import type { Guard } from '../parts/use-edit-guard.tsx';
import { EXAMPLES, type Example } from './examples.ts';
import type { Actions, Session } from './use-session.ts';
import { editedAmong } from './workspace.ts';

interface PickerProps {
  label: string;
  folder?: boolean;
  onPick: (event: React.ChangeEvent<HTMLInputElement>) => Promise<void>;
}

function Picker({ label, folder, onPick }: PickerProps): React.ReactElement {
  const input = React.useRef<HTMLInputElement>(null);
  const pick = async (event: React.ChangeEvent<HTMLInputElement>): Promise<void> => {
    await onPick(event);
    // Otherwise picking the same file again would be no change.
    event.target.value = '';
  };
  return (
    <>
      <Button variant="link" icon={folder ? <FolderOpenIcon /> : <UploadIcon />} onClick={() => input.current?.click()}>
        {label}
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={(event) => void pick(event)}
        {...(folder && { webkitdirectory: '' })}
      />
    </>
  );
}

interface Props {
  session: Session;
  actions: Actions;
  read: (event: React.SyntheticEvent, then: Actions['add']) => Promise<void>;
  guard: Guard;
}

export function OptionsBar({ session: { example, workspace }, actions, read, guard }: Props): React.ReactElement {
  const t = useT();
  const descriptions: Record<Example, string> = {
    'air-gap': t('Plain manifests, with an image in each kind of place'),
    'llama-stack': t('Distributions, a hot-fix for one version, and a private CA'),
    'cloud-controller': t('One catalogue for AWS, Azure and OpenStack'),
    'hosted-cluster': t('A control plane whose capabilities can be switched off'),
    'llama-stack-operator': t('A Blueprint in place of an operator, with its logic in CEL'),
    autoscaler: t('Settings for the cluster, overridden in one namespace'),
  };
  const starts = [
    ...EXAMPLES.map((name) => ({ value: name, label: name, description: descriptions[name] })),
    { value: 'blank' as const, label: t('Blank'), description: t('Paste manifests of your own') },
  ];
  const fields = [
    ['namespace', t('Namespace')],
    ['release', t('Version')],
    ['platform', t('Platform')],
    ['profile', t('Profile')],
  ] as const;
  return (
    <div className="fitout-options">
      <div className="fitout-row">
        <Choice
          label={t('Example')}
          showLabel
          value={example}
          options={starts}
          onChange={(name) => guard(() => (name === 'blank' ? actions.openBlank() : actions.openExample(name)))}
        />
        <Picker
          label={t('Open a folder')}
          folder
          onPick={(event) => read(event, (files) => guard(() => actions.open(files)))}
        />
        <Picker
          label={t('Add files')}
          onPick={(event) => read(event, (files) => guard(() => actions.add(files), editedAmong(workspace, files)))}
        />
      </div>
      <div className="fitout-fields" role="group" aria-label={t('Options that take the place of what the files say')}>
        {fields.map(([name, label]) => (
          <Field
            key={name}
            label={label}
            placeholder={t('as written')}
            value={workspace.options[name] ?? ''}
            onChange={(text) =>
              actions.edit((old) => ({ ...old, options: { ...old.options, [name]: text || undefined } }))
            }
          />
        ))}
      </div>
    </div>
  );
}
