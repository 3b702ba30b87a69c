import { TextInput } from '@patternfly/react-core';
import * as React from 'react';

interface Props {
  label: string;
  placeholder?: string;
  /** It takes several words. */
  isList?: boolean;
  /** What it shows in place of `value` until it is edited. */
  masked?: string | undefined;
  value: string;
  onChange: (text: string) => void;
}

/** A short value with its label beside it. */
export function Field({ label, placeholder, isList, masked, value, onChange }: Props): React.ReactElement {
  const [hasFocus, setFocus] = React.useState(false);
  return (
    <label className="fitout-field">
      {label}
      <TextInput
        aria-label={label}
        placeholder={placeholder}
        spellCheck={false}
        value={hasFocus ? value : (masked ?? value)}
        onFocus={() => setFocus(true)}
        onBlur={() => setFocus(false)}
        onChange={(_, text) => onChange(isList ? text : text.trim())}
      />
    </label>
  );
}
