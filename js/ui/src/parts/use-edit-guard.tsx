import { Button, Modal, ModalBody, ModalFooter, ModalHeader } from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '../i18n.ts';

/** Runs an action that loses the edits, once the user agrees. `paths` are the files concerned, if not all are. */
export type Guard = (action: () => void, paths?: string[]) => void;

/** While there are edits, the guard asks in the dialog that comes with it. */
export function useEditGuard(isEdited: boolean): [Guard, React.ReactNode] {
  const t = useT();
  const [held, hold] = React.useState<{ action: () => void; paths?: string[] }>();

  const close = (): void => hold(undefined);
  const discard = (): void => {
    close();
    held?.action();
  };
  const dialog = held && (
    <Modal isOpen variant="small" aria-labelledby="fitout-discard-title" onClose={close}>
      <ModalHeader labelId="fitout-discard-title" titleIconVariant="warning" title={t('Discard your edits?')} />
      <ModalBody>
        {held.paths && `${t('You have edited {{paths}}.', { paths: held.paths.join(', ') })} `}
        {t('Your edits are not saved anywhere, and cannot be brought back.')}
      </ModalBody>
      <ModalFooter>
        <Button variant="danger" onClick={discard}>
          {t('Discard')}
        </Button>
        <Button variant="link" onClick={close}>
          {t('Keep editing')}
        </Button>
      </ModalFooter>
    </Modal>
  );
  return [(action, paths) => (isEdited && paths?.length !== 0 ? hold({ action, paths }) : action()), dialog];
}
