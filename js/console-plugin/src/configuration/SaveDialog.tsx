import { Alert, Button, Checkbox, Modal, ModalBody, ModalFooter, ModalHeader } from '@patternfly/react-core';
import * as React from 'react';
import { toError, useAnswer } from '@fitout/ui/core/use-answer.ts';
import { useT, type Translate } from '@fitout/ui/i18n.ts';
import { Loading } from '@fitout/ui/parts/states.tsx';
import { predict, type Outcome } from './predict.ts';
import { Prediction } from './Prediction.tsx';
import { Conflict, mayWrite, save as store, Unconfirmed, write } from './save.ts';
import type { Data, Snapshot, Taken } from './snapshot.ts';

interface Props {
  /** The one that the edits were made on. */
  snapshot: Snapshot;
  edits: Data;
  retake: () => Promise<Taken>;
  onSaved: () => void;
  onReload: () => void;
  onClose: () => void;
}

interface Checked {
  fresh: Snapshot;
  outcome: Outcome;
}

/** The page may have been open for hours, so the prediction is made again from the cluster as it is now. */
async function dryRun({ snapshot, edits, retake }: Props, t: Translate): Promise<Checked> {
  const [allowed, fresh] = await Promise.all([mayWrite(snapshot), retake()]);
  if (!allowed || !('target' in fresh)) throw new Error(t('You may not change this ConfigMap.'));
  if (fresh.target.id !== snapshot.target.id) throw new Conflict();
  await write(snapshot, edits, { dryRun: true });
  const outcome = await predict(fresh, edits);
  // A Blueprint may have changed since, so that an override now names nothing.
  const fault = outcome.diagnostics.find(({ severity }) => severity === 'error');
  if (fault) throw new Error(fault.message);
  return { fresh, outcome };
}

function Problem({ error }: { error: Error }): React.ReactElement {
  const t = useT();
  if (error instanceof Unconfirmed) {
    return (
      <Alert variant="warning" isInline isLiveRegion component="h2" title={t('It is not known whether this was saved')}>
        {t('No answer came from the API server. Load the stored version to see: your edits are kept.')}
      </Alert>
    );
  }
  return error instanceof Conflict ? (
    <Alert
      variant="warning"
      isInline
      isLiveRegion
      component="h2"
      title={t('Someone else has changed this configuration')}
    >
      {t('Nothing was saved. Load their version to go on: your edits are kept.')}
    </Alert>
  ) : (
    <Alert variant="danger" isInline isLiveRegion component="h2" title={t('Nothing was saved')}>
      {error.message}
    </Alert>
  );
}

function Findings({ error, checked }: { error?: Error; checked?: Checked }): React.ReactElement {
  if (error) return <Problem error={error} />;
  return checked ? <Prediction snapshot={checked.fresh} outcome={checked.outcome} /> : <Loading />;
}

export function SaveDialog(props: Props): React.ReactElement {
  const { snapshot, edits, onSaved, onReload, onClose } = props;
  const t = useT();
  const [question] = React.useState(() => () => dryRun(props, t));
  const check = useAnswer(question);
  const [saving, setSaving] = React.useState(false);
  const [failure, setFailure] = React.useState<Error>();
  const [isAccepted, accept] = React.useState(false);
  const error = failure ?? check.error;
  const checked = error ? undefined : check.value;
  // Not refused: a stricter policy may be meant to block, and one tenant's pinned image must not be a veto.
  const blocks = Boolean(checked?.outcome.introduced.length);
  const isReady = checked !== undefined && !saving && (isAccepted || !blocks);
  const save = (): void => {
    setSaving(true);
    store(snapshot, edits).then(onSaved, (cause: unknown) => {
      setFailure(toError(cause));
      setSaving(false);
    });
  };
  return (
    <Modal
      isOpen
      variant="medium"
      className="fitout"
      aria-labelledby="fitout-save-title"
      onClose={saving ? undefined : onClose}
    >
      <ModalHeader
        labelId="fitout-save-title"
        title={t('Save {{name}}?', { name: snapshot.target.name })}
        description={checked && t('You may make this change, and the API server accepted a dry run of it.')}
      />
      <ModalBody tabIndex={0}>
        <Findings error={error} checked={checked} />
      </ModalBody>
      <ModalFooter>
        {error instanceof Conflict || error instanceof Unconfirmed ? (
          <Button onClick={onReload}>
            {error instanceof Conflict ? t('Load their version') : t('Load the stored version')}
          </Button>
        ) : (
          <Button variant={blocks ? 'danger' : 'primary'} isDisabled={!isReady} isLoading={saving} onClick={save}>
            {t('Save')}
          </Button>
        )}
        <Button variant="link" isDisabled={saving} onClick={onClose}>
          {t('Cancel')}
        </Button>
        {blocks && (
          <Checkbox
            id="fitout-accept"
            className="fitout-row__end"
            label={snapshot.isForPolicy ? t('I mean to block this PodPolicy') : t('I mean to block these Operands')}
            isChecked={isAccepted}
            onChange={(_, isChecked) => accept(isChecked)}
          />
        )}
      </ModalFooter>
    </Modal>
  );
}
