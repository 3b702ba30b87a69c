// What becomes of files that are dropped or picked. Nothing is replaced or passed over in silence.

import {
  Alert,
  AlertActionCloseButton,
  Button,
  Modal,
  ModalBody,
  ModalFooter,
  ModalHeader,
} from '@patternfly/react-core';
import { fromEvent, type FileWithPath } from 'file-selector';
import * as React from 'react';
import { toError } from '../core/use-answer.ts';
import { useT } from '../i18n.ts';
import type { Guard } from '../parts/use-edit-guard.tsx';
import { readFiles } from './read-files.ts';
import { isEdited, type Actions, type Session } from './use-session.ts';
import { clashesWith, isBlank, renamed, type WorkFile } from './workspace.ts';

/** `open` takes the place of what is open. `add` does so only for an example or an empty page. */
export type Receive = (event: React.SyntheticEvent, intent: 'open' | 'add') => Promise<void>;

interface Question {
  title: string;
  text: string;
  answers: [label: string, action: () => void][];
}

interface Notice {
  variant: 'danger' | 'info';
  title: string;
  text: string;
}

const FIRST_NAMES = 8;
const listed = (paths: string[]): string =>
  paths.slice(0, FIRST_NAMES).join(', ') + (paths.length > FIRST_NAMES ? ', …' : '');

function Dialog({ question, close }: { question: Question; close: () => void }): React.ReactElement {
  const t = useT();
  const answer = (action: () => void): void => {
    close();
    action();
  };
  return (
    <Modal isOpen variant="small" aria-labelledby="fitout-arrival-title" onClose={close}>
      <ModalHeader labelId="fitout-arrival-title" title={question.title} />
      <ModalBody>{question.text}</ModalBody>
      <ModalFooter>
        {question.answers.map(([label, action], index) => (
          <Button key={label} variant={index === 0 ? 'primary' : 'secondary'} onClick={() => answer(action)}>
            {label}
          </Button>
        ))}
        <Button variant="link" onClick={close}>
          {t('Cancel')}
        </Button>
      </ModalFooter>
    </Modal>
  );
}

/** Also gives the notice and the question to show. */
export function useArrivals(session: Session, actions: Actions, guard: Guard): [Receive, React.ReactNode] {
  const t = useT();
  const [question, ask] = React.useState<Question>();
  const [notice, notify] = React.useState<Notice>();
  // Reading takes a while, and the user may type meanwhile.
  const latest = React.useRef({ session, guard });
  latest.current = { session, guard };

  const add = (files: WorkFile[]): void => {
    const { workspace } = latest.current.session;
    const paths = clashesWith(workspace, files);
    if (paths.length === 0) {
      actions.add(files);
      return;
    }
    const clashing = files.filter(({ path }) => paths.includes(path));
    const others = files.filter((file) => !clashing.includes(file));
    ask({
      title: t('A file of that name is open'),
      text: t('Replacing loses the present text of {{paths}}.', { paths: listed(paths) }),
      answers: [
        [t('Replace'), () => actions.add(files)],
        [t('Keep both'), () => actions.add([...others, ...renamed([...workspace.files, ...others], clashing)])],
      ],
    });
  };

  const place = (files: WorkFile[]): void => {
    const { session } = latest.current;
    const hasManifests = files.some(({ role }) => role === 'files');
    const isUntouched = isBlank(session.workspace) || (session.example && !isEdited(session));
    if (hasManifests && isUntouched) actions.open(files);
    else if (hasManifests && session.example) askAboutExample(files);
    else add(files);
  };

  const askAboutExample = (files: WorkFile[]): void => {
    ask({
      title: t('Replace the example with your files?'),
      text: t('You have changed the example or its options. Replacing it loses those changes.'),
      answers: [
        [t('Replace the example'), () => actions.open(files)],
        [t('Add to the example'), () => add(files)],
      ],
    });
  };

  const receive: Receive = async (event, intent) => {
    try {
      const { files, skipped } = await readFiles((await fromEvent(event)) as FileWithPath[], t);
      if (intent === 'add' || isBlank(latest.current.session.workspace)) place(files);
      else latest.current.guard(() => actions.open(files));
      const title = t('A folder gives only its YAML and JSON files');
      const text = t('Not read: {{paths}}. To use a certificate, drop that file itself.', { paths: listed(skipped) });
      notify(skipped.length > 0 ? { variant: 'info', title, text } : undefined);
    } catch (cause) {
      notify({ variant: 'danger', title: t('Nothing was opened'), text: toError(cause).message });
    }
  };

  const shown = (
    <>
      {notice && (
        <Alert
          variant={notice.variant}
          isInline
          isLiveRegion
          component="h2"
          title={notice.title}
          actionClose={<AlertActionCloseButton aria-label={t('Close')} onClose={() => notify(undefined)} />}
        >
          {notice.text}
        </Alert>
      )}
      {question && <Dialog question={question} close={() => ask(undefined)} />}
    </>
  );
  return [receive, shown];
}
