import { TextInput } from '@patternfly/react-core';
import * as React from 'react';

interface Props {
  label: string;
  placeholder?: string;
  /** It takes several words. */
  isList?: boolean;
  value: string;
  onChange: (text: string) => void;
}

/** A short value with its label beside it. */
export function Field({ label, placeholder, isList, value, onChange }: Props): React.ReactElement {
  return (
    <label className="fitout-field">
      {label}
      <TextInput
        aria-label={label}
        placeholder={placeholder}
        spellCheck={false}
        value={value}
        onChange={(_, text) => onChange(isList ? text : text.trim())}
      />
    </label>
  );
}
