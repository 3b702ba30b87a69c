// How objects, images, places in files and times are written.

import { Button } from '@patternfly/react-core';
import * as React from 'react';
import type { Location } from '../core/types.ts';
import { HostContext, parseId } from '../host.ts';
import { useLanguage, useT } from '../i18n.ts';
import { withControls } from './wording.ts';

interface ObjectProps {
  id: string;
  withNamespace?: boolean;
  /** False for an object that does not exist yet. */
  linked?: boolean;
}

/** An object's kind and name, in the console's manner. */
export function ObjectName({ id, withNamespace = false, linked = true }: ObjectProps): React.ReactElement {
  const t = useT();
  const object = parseId(id);
  const { linkTo } = React.useContext(HostContext);
  const link = linked ? linkTo?.(object) : undefined;
  return (
    <span className="fitout-object" data-id={id}>
      {link ?? (
        <span>
          <span className="fitout-kind">{object.kind}</span> {object.name}
        </span>
      )}
      {withNamespace && object.namespace && (
        <span className="fitout-subtle"> {t('in {{project}}', { project: object.namespace })}</span>
      )}
    </span>
  );
}

/** An image reference that wraps between its parts, so that a tag is not cut in two. */
export function ImageName({ image }: { image: string }): React.ReactElement {
  return (
    <span className="fitout-image">
      {image.split(/(?<=\/)|(?=[:@])/).map((part, index) => (
        <React.Fragment key={index}>
          {index > 0 && <wbr />}
          {part}
        </React.Fragment>
      ))}
    </span>
  );
}

/** A file and line, as a link. There is none when the host cannot show that file. */
export function SourceLink({ at }: { at: Location }): React.ReactElement | null {
  const open = React.useContext(HostContext).opener?.(at);
  if (!open || at.file === undefined) return null;
  const name = at.file.split('/').at(-1) ?? '';
  return (
    <Button variant="link" isInline className="fitout-source" title={at.file} onClick={open}>
      {at.line === undefined ? name : `${name}:${at.line}`}
    </Button>
  );
}

/** Puts the core's `backticks` in a code font. Nothing in the text is read as markup. */
export function Message({ text }: { text: string }): React.ReactElement {
  const parts = withControls(text, React.useContext(HostContext).controls).split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <code key={index} className="fitout-code">
            {part}
          </code>
        ),
      )}
    </>
  );
}

/** The part of a certificate's subject that people know it by. */
export const commonName = (subject = ''): string =>
  /(?:^|, )CN=(.+?)(?:, [A-Za-z\d.]+=|$)/.exec(subject)?.[1] ?? subject;

export const DAY = 86_400_000;

/** Such as "in 3 months". */
export function relativeDays(days: number, language: string): string {
  const format = new Intl.RelativeTimeFormat(language);
  const size = Math.abs(days);
  if (size < 2) return format.format(Math.trunc(days * 24), 'hour');
  if (size < 90) return format.format(Math.trunc(days), 'day');
  return size < 730 ? format.format(Math.round(days / 30.4), 'month') : format.format(Math.round(days / 365), 'year');
}

/** A date, and how far off it is. */
export function Expiry({ time }: { time: string }): React.ReactElement {
  const language = useLanguage();
  const date = new Date(time);
  return (
    <time dateTime={time} title={time} className="fitout-expiry">
      {date.toLocaleDateString(language, { dateStyle: 'medium' })}{' '}
      <span className="fitout-subtle">{relativeDays((date.getTime() - Date.now()) / DAY, language)}</span>
    </time>
  );
}
